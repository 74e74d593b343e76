//! What is known of one device: how its driver answers, and how its clock runs.

use std::sync::Mutex;
use std::time::Duration;

use cl3::device::{CL_DEVICE_PROFILING_TIMER_RESOLUTION, CL_DEVICE_VENDOR_ID};
use os::locks::{lock, lock_patiently, try_lock};
use record::time::{HostTime, MILLISECOND, SECOND};

use crate::asking::EarlyTimes;
use crate::clock::Clock;
use crate::driver::{Driver, GetInfo, Handle, info};
use crate::probe::Probe;

/// How long we wait for commands on our own queue.
const PROBE_PATIENCE: Duration = Duration::from_millis(50);
const PROBE_INTERVAL_WHEN_ACTIVE: i64 = 190 * MILLISECOND;
const PROBE_INTERVAL_WHEN_IDLE: i64 = SECOND;
const NVIDIA: u32 = 0x10de;

#[derive(Debug)]
pub struct Device {
    pub driver: &'static Driver,
    pub(crate) clock: Mutex<Clock>,
    pub(crate) early_times: EarlyTimes,
    /// No command can start earlier.
    pub(crate) trace_began: HostTime,
    /// Absent where the program's own enqueue calls sample the clock. Empty once it has been stopped.
    probe: Option<Mutex<Option<Probe>>>,
}

impl Device {
    /// # Safety
    /// `get` must be `clGetDeviceInfo`, and `handle` a live device.
    pub unsafe fn new(
        driver: &'static Driver,
        (get, handle): (GetInfo, Handle),
        mut probe: Option<Probe>,
        trace_began: HostTime,
    ) -> Self {
        // SAFETY: the caller vouches for both, and each property is read as its own type.
        let (resolution, vendor) = unsafe {
            let resolution = info::<usize>(get, handle, CL_DEVICE_PROFILING_TIMER_RESOLUTION);
            (
                resolution.unwrap_or(1000),
                info(get, handle, CL_DEVICE_VENDOR_ID),
            )
        };
        let (mut clock, mut early_times) = (Clock::new(resolution as u64), EarlyTimes::Stale);
        if let Some(probe) = &mut probe {
            probe.send();
            let mut samples = probe.receive(PROBE_PATIENCE);
            // The test takes a user event, which would set a thread of this driver spinning.
            if vendor != Ok(NVIDIA) {
                early_times = probe.early_times();
                samples.extend(probe.receive(PROBE_PATIENCE));
            }
            samples.into_iter().for_each(|sample| clock.observe(sample));
        }
        Self {
            driver,
            clock: Mutex::new(clock),
            early_times,
            trace_began,
            probe: probe.map(|probe| Mutex::new(Some(probe))),
        }
    }

    /// Whether a newer sample of the clock can be waited for.
    #[inline]
    pub(crate) fn has_probe(&self) -> bool {
        self.probe.is_some()
    }

    /// Sends probes if the clock needs them. Returns whether it did.
    pub fn probe_if_due(&self, is_awaited: bool, is_active: bool) -> bool {
        let interval = match (is_awaited, is_active) {
            (true, _) => 0,
            (_, true) => PROBE_INTERVAL_WHEN_ACTIVE,
            _ => PROBE_INTERVAL_WHEN_IDLE,
        };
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
        let samples = probe.receive(patience);
        let mut clock = lock(&self.clock);
        samples.into_iter().for_each(|sample| clock.observe(sample));
    }
}
