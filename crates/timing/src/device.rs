//! What is known of one device: how its driver answers, and how its clock runs.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use os::locks::{lock, lock_patiently, try_lock};
use record::time::{HostTime, MILLISECOND};

use crate::asking::{Asker, EarlyTimes};
use crate::device_clock::DeviceClock;
use crate::driver::Driver;
use crate::habits::Habits;
use crate::probe::Probe;

/// How long we wait for commands on our own queue.
const PROBE_PATIENCE: Duration = Duration::from_millis(50);
/// While the program submits. An idle device is left asleep.
const PROBE_INTERVAL: i64 = 190 * MILLISECOND;

#[derive(Debug)]
pub struct Device {
    pub driver: &'static Driver,
    pub(crate) asker: Asker,
    pub(crate) clock: Mutex<DeviceClock>,
    has_news: AtomicBool,
    /// Absent where the program's own commands sample the clock. Empty once it has been stopped.
    probe: Option<Mutex<Option<Probe>>>,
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
            has_news: true.into(),
            probe: probe.map(|probe| Mutex::new(Some(probe))),
        }
    }

    pub(crate) fn note_news(&self, clock: &DeviceClock) {
        if !clock.news.is_empty() {
            self.has_news.store(true, Relaxed);
        }
    }

    /// What has been found out about its stamps that the user should hear, once.
    #[inline]
    pub(crate) fn news(&self) -> Vec<String> {
        match self.has_news.load(Relaxed) && self.has_news.swap(false, Relaxed) {
            true => std::mem::take(&mut lock(&self.clock).news),
            false => Vec::new(),
        }
    }

    pub fn habits(&self) -> &Habits {
        &self.asker.habits
    }

    /// Whether a newer sample of the clock can be waited for.
    #[inline]
    pub fn has_probe(&self) -> bool {
        self.probe.is_some()
    }

    /// Sends probes if the clock needs them. Returns whether it did.
    pub fn probe_if_due(&self, is_awaited: bool, is_active: bool) -> bool {
        if !is_awaited && !is_active {
            return false;
        }
        let interval = if is_awaited { 0 } else { PROBE_INTERVAL };
        let mut probe = self.probe.as_ref().and_then(try_lock);
        let probe = probe.as_mut().and_then(|probe| probe.as_mut());
        let due = probe.filter(|probe| os::now() - probe.last_sent >= interval);
        due.map(Probe::send).is_some()
    }

    pub fn take_in_probes(&self) {
        if let Some(Some(probe)) = self.probe.as_ref().and_then(try_lock).as_deref_mut() {
            self.read(probe, Duration::ZERO);
        }
    }

    /// Takes a fresh sample of the clock. It waits briefly, on our own queue.
    pub fn sample_clock(&self) {
        if let Some(Some(probe)) = self.probe.as_ref().and_then(lock_patiently).as_deref_mut() {
            probe.send();
            self.read(probe, PROBE_PATIENCE);
        }
    }

    pub fn stop_probing(&self, is_exiting: bool) {
        let probe = self
            .probe
            .as_ref()
            .and_then(|probe| lock_patiently(probe)?.take());
        if let Some(probe) = probe.filter(|_| is_exiting) {
            probe.abandon();
        }
    }

    fn read(&self, probe: &mut Probe, patience: Duration) {
        let samples = probe.receive(&self.asker, patience);
        let mut clock = lock(&self.clock);
        samples.into_iter().for_each(|sample| clock.observe(sample));
    }
}
