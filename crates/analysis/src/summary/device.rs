//! Device commands in the summary.

use record::{CommandKind, Device};
use serde::{Deserialize, Serialize};

use crate::distribution::Distribution;

/// The commands of one name on one device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DeviceEntry {
    /// The name that the command has in Tracy.
    pub name: String,
    /// The root device's label, such as `NVIDIA H100 #1`.
    pub device: String,
    /// The sub-device's number, if the commands ran on one.
    pub sub_device: Option<u32>,
    #[serde(default)]
    pub kind: CommandKind,
    /// How many were enqueued. Always exact.
    pub count: u64,
    #[serde(default)]
    pub timed: u64,
    /// Their time on the device; 0 if none was timed.
    pub total_ns: u64,
    /// How much of that other commands of the device have been counted for.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub overlap_ns: u64,
    /// Whether `total_ns` is scaled up from a sample.
    #[serde(default)]
    pub estimated: bool,
    /// The bytes that they moved. Always exact.
    #[serde(default)]
    pub bytes: u64,
    /// START to END of the timed ones.
    #[serde(default)]
    pub time: Distribution,
    /// QUEUED to START of the timed ones.
    #[serde(default)]
    pub wait: Distribution,
}

impl DeviceEntry {
    /// Adds the figures of another entry, keeping this one's name and device.
    pub fn merge(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.timed = self.timed.saturating_add(other.timed);
        self.total_ns = self.total_ns.saturating_add(other.total_ns);
        self.overlap_ns = self.overlap_ns.saturating_add(other.overlap_ns);
        self.estimated |= other.estimated;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.time.merge(&other.time);
        self.wait.merge(&other.wait);
    }

    /// What they add to the time in which their device was busy.
    pub fn busy_ns(&self) -> u64 {
        self.total_ns.saturating_sub(self.overlap_ns)
    }

    /// Whether anything is known of the commands' time.
    pub fn has_time(&self) -> bool {
        self.timed > 0 || self.total_ns > 0
    }

    /// The device, with the sub-device if there is one: `NVIDIA H100 #1, sub-device 2`.
    pub fn place(&self) -> String {
        Device::place(&self.device, self.sub_device)
    }
}

pub(super) fn is_zero(value: &u64) -> bool {
    *value == 0
}
