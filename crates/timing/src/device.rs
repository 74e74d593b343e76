//! What is known of one device: how its driver answers, and how its clock runs.

use std::sync::Mutex;
use std::time::Duration;

use os::locks::lock;
use record::time::{HostTime, MILLISECOND};

use crate::asking::{Asker, EarlyTimes};
use crate::device_clock::DeviceClock;
use crate::driver::Driver;
use crate::habits::Habits;
use crate::handover::{Handover, Taken};
use crate::probe::Probe;

/// How long we wait for commands on our own queue.
const PROBE_PATIENCE: Duration = Duration::from_millis(50);
/// While the program submits. An idle device is left asleep.
const PROBE_INTERVAL: i64 = 190 * MILLISECOND;

/// With whether the process is exiting. On Intel's GPUs any query may call the program back, so no lock is held across one.
type SharedProbe = Handover<bool, Probe>;

#[derive(Debug)]
pub struct Device {
    pub driver: &'static Driver,
    pub(crate) asker: Asker,
    pub(crate) clock: Mutex<DeviceClock>,
    /// Absent where the program's own commands sample the clock. Closed once it has been stopped.
    probe: Option<SharedProbe>,
}

impl Device {
    /// No command can start before `trace_began`.
    pub fn new(
        driver: &'static Driver,
        habits: Habits,
        mut probe: Option<Probe>,
        trace_began: HostTime,
    ) -> Self {
        let mut clock = DeviceClock::new(habits.tick, trace_began);
        let mut asker = Asker {
            habits,
            early_times: EarlyTimes::Stale,
        };
        if let Some(probe) = &mut probe {
            probe.send();
            let mut samples = probe.receive(&asker, PROBE_PATIENCE);
            // The test takes a user event.
            if !habits.is_nvidia {
                asker.early_times = probe.early_times();
                samples.extend(probe.receive(&asker, PROBE_PATIENCE));
            }
            samples.into_iter().for_each(|sample| clock.observe(sample));
        }
        Self {
            driver,
            asker,
            clock: Mutex::new(clock),
            probe: probe.map(|probe| {
                let shared = SharedProbe::new(false);
                shared.lock().open(probe);
                shared
            }),
        }
    }

    pub fn habits(&self) -> &Habits {
        &self.asker.habits
    }

    /// A user event that holds commands back is about to be set.
    pub fn note_opening(&self, now: HostTime) {
        let openings = &mut lock(&self.clock).openings;
        // One event may hold several queues.
        if openings[0] != now {
            *openings = [now, openings[0]];
        }
    }

    /// Whether a newer sample of the clock can be waited for.
    pub fn has_probe(&self) -> bool {
        self.probe.is_some()
    }

    /// Sends probes if the clock needs them. Returns whether it did.
    pub fn probe_if_due(&self, is_awaited: bool, is_active: bool) -> bool {
        if !is_awaited && !is_active {
            return false;
        }
        let interval = if is_awaited { 0 } else { PROBE_INTERVAL };
        let send_if_due =
            |probe: &mut Probe| (os::now() - probe.last_sent >= interval).then(|| probe.send());
        let sent = self.with_probe(Handover::try_turn, send_if_due);
        sent.flatten().is_some()
    }

    pub fn take_in_probes(&self) {
        self.with_probe(Handover::try_turn, |probe| self.read(probe, Duration::ZERO));
    }

    /// Takes a fresh sample of the clock. It waits briefly, on our own queue.
    pub fn sample_clock(&self) {
        self.with_probe(Handover::wait_for_turn, |probe| {
            probe.send();
            self.read(probe, PROBE_PATIENCE);
        });
    }

    pub fn stop_probing(&self, is_exiting: bool) {
        if let Some(probe) = &self.probe {
            probe.lock().shared = is_exiting;
            self.with_probe(Handover::close, |_| ());
        }
    }

    fn with_probe<T>(
        &self,
        take: fn(&SharedProbe) -> Option<Taken<'_, bool, Probe>>,
        work: impl FnOnce(&mut Probe) -> T,
    ) -> Option<T> {
        let shared = self.probe.as_ref()?;
        let (turn, mut probe) = take(shared)?;
        drop(turn);
        let result = work(&mut probe);
        let mut turn = shared.lock();
        let (stopped, is_exiting) = (turn.end(probe), turn.shared);
        drop(turn);
        if let Some(probe) = stopped.filter(|_| is_exiting) {
            probe.abandon();
        }
        Some(result)
    }

    fn read(&self, probe: &mut Probe, patience: Duration) {
        let samples = probe.receive(&self.asker, patience);
        let mut clock = lock(&self.clock);
        samples.into_iter().for_each(|sample| clock.observe(sample));
    }
}
