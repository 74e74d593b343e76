//! Device commands in the summary, and how their totals are estimated.

use serde::{Deserialize, Serialize};

use crate::Distribution;

/// What a command does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CommandKind {
    /// Runs a kernel.
    Kernel,
    /// Reads, writes, copies, fills, maps or migrates memory.
    Transfer,
    /// Anything else, such as a marker.
    #[default]
    #[serde(other)]
    Other,
}

/// The running figures of one command name on one device, as the layer keeps them.
#[derive(Clone, Debug, Default)]
pub struct CommandTally {
    /// Commands enqueued, timed or not.
    pub count: u64,
    /// Those of them that `--sample` or `--kernels` left out. The total is scaled up for these alone.
    pub skipped: u64,
    /// The bytes of all `count` commands.
    pub bytes: u64,
    /// START to END of the timed ones.
    pub time: Distribution,
    /// QUEUED to START of the timed ones.
    pub wait: Distribution,
}

impl CommandTally {
    /// Adds another thread's or queue's figures.
    pub fn merge(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.skipped = self.skipped.saturating_add(other.skipped);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.time.merge(&other.time);
        self.wait.merge(&other.wait);
    }
}

/// The commands of one name on one device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DeviceEntry {
    /// The name that the command has in Tracy.
    pub name: String,
    /// The root device's label, such as `NVIDIA H100 #1`.
    pub device: String,
    /// The sub-device's number, if the commands ran on one.
    pub sub_device: Option<u32>,
    /// What the commands do.
    #[serde(default)]
    pub kind: CommandKind,
    /// How many were enqueued. Always exact.
    pub count: u64,
    /// How many of them were timed.
    #[serde(default)]
    pub timed: u64,
    /// Their time on the device; 0 if none was timed.
    pub total_ns: u64,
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
    /// The entry for a tally, with its total estimated if commands were skipped.
    pub fn new(
        name: &str,
        device: &str,
        sub_device: Option<u32>,
        kind: CommandKind,
        tally: &CommandTally,
    ) -> Self {
        let timed = tally.time.count();
        let scaled =
            u128::from(tally.time.total_ns()) * u128::from(timed.saturating_add(tally.skipped));
        Self {
            name: name.into(),
            device: device.into(),
            sub_device,
            kind,
            count: tally.count,
            timed,
            total_ns: scaled
                .checked_div(timed.into())
                .unwrap_or(0)
                .try_into()
                .unwrap_or(u64::MAX),
            estimated: timed > 0 && tally.skipped > 0,
            bytes: tally.bytes,
            time: tally.time.clone(),
            wait: tally.wait.clone(),
        }
    }

    /// Adds the figures of another entry, keeping this one's name and device.
    pub fn merge(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.timed = self.timed.saturating_add(other.timed);
        self.total_ns = self.total_ns.saturating_add(other.total_ns);
        self.estimated |= other.estimated;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.time.merge(&other.time);
        self.wait.merge(&other.wait);
    }

    /// Whether anything is known of the commands' time.
    pub fn has_time(&self) -> bool {
        self.timed > 0 || self.total_ns > 0
    }

    /// The device, with the sub-device if there is one: `NVIDIA H100 #1, sub-device 2`.
    pub fn place(&self) -> String {
        match self.sub_device {
            Some(number) => format!("{}, sub-device {number}", self.device),
            None => self.device.clone(),
        }
    }
}
