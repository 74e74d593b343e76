//! Device time to host time around one instant.

use record::time::{DeviceTime, HostTime};

#[derive(Clone, Copy, Debug, Default)]
pub struct Line {
    pub(super) at: DeviceTime,
    /// Host minus device time at `at`.
    pub(super) offset: i64,
    /// What the offset gains per nanosecond.
    pub(super) rate: f64,
}

impl Line {
    pub fn offset_at(&self, stamp: DeviceTime) -> i64 {
        let drift = (stamp - self.at) as f64 * self.rate;
        self.offset.saturating_add(drift as i64)
    }

    pub fn host_time(&self, stamp: DeviceTime) -> HostTime {
        HostTime(stamp.0) + self.offset_at(stamp)
    }

    pub fn rate(&self) -> f64 {
        self.rate
    }
}
