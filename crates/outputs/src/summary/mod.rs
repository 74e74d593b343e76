//! The summary of one process, version 1. `docs/summary-format.md` describes the stored form.
//!
//! To build one: start with [`Summary::new`], push the entries in any order, then call [`Summary::add_up`].

mod device;
mod read;
pub mod render;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use device::{CommandKind, CommandTally, DeviceEntry};
pub use read::ReadError;

use crate::{Distribution, Process, Settings};

/// The version that this code writes, and the newest that it reads.
pub const VERSION: u64 = 1;

const WAITING_CALLS: [&str; 2] = ["clFinish", "clWaitForEvents"];
const BUILDING_CALLS: [&str; 3] = ["clBuildProgram", "clCompileProgram", "clLinkProgram"];

/// What one process did with OpenCL. `Display` gives the tables for stderr.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// [`VERSION`].
    pub version: u64,
    /// Stored as `hostname`, `pid`, `rank` and `program`.
    #[serde(flatten)]
    pub process: Process,
    /// False for a checkpoint, which lacks the process's last moments.
    #[serde(default = "yes")]
    pub complete: bool,
    /// One command in this many was timed.
    #[serde(default = "one")]
    pub sample: u32,
    /// The `--kernels` patterns, if only those kernels were timed.
    pub kernels: Option<String>,
    /// Where the time went.
    #[serde(default)]
    pub overview: Overview,
    /// One entry for each OpenCL function that was called.
    pub host: Vec<HostEntry>,
    /// One entry for each command name, device and sub-device.
    pub device: Vec<DeviceEntry>,
    /// Failures, by function and error.
    #[serde(default)]
    pub errors: Vec<ErrorEntry>,
    /// Objects never released, by kind, such as `cl_mem`.
    #[serde(default)]
    pub unreleased: BTreeMap<String, u64>,
    /// Commands that could not be timed, by cause, in words. Those left out on purpose are not among them.
    #[serde(default)]
    pub untimed: BTreeMap<String, u64>,
}

fn yes() -> bool {
    true
}

fn one() -> u32 {
    1
}

/// Where the time went. All but the wall time are sums over threads or queues, and can exceed it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Overview {
    /// From the first OpenCL call to the summary.
    pub wall_ns: u64,
    /// In device commands.
    pub device_busy_ns: u64,
    /// In `clFinish`, `clWaitForEvents` and blocking enqueue calls.
    pub host_waiting_ns: u64,
    /// In calls that build, compile and link programs.
    pub building_ns: u64,
    /// In the device commands that are transfers.
    pub transfer_ns: u64,
    /// Whether the two device figures are estimates.
    pub estimated: bool,
}

/// The calls of one OpenCL function.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HostEntry {
    /// The function.
    pub name: String,
    /// How many calls failed.
    #[serde(default)]
    pub errors: u64,
    /// Whether the durations are scaled up from a sample. The count is exact all the same.
    #[serde(default)]
    pub estimated: bool,
    /// Every call's duration, failed or not. Its fields, `count` and `total_ns` among them, are stored in the entry.
    #[serde(flatten)]
    pub time: Distribution,
}

/// How often a function gave one error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ErrorEntry {
    /// The function.
    pub function: String,
    /// The error's name, such as `CL_INVALID_VALUE`.
    pub error: String,
    /// How often.
    pub count: u64,
}

impl Summary {
    /// An empty summary, not yet `complete`.
    pub fn new(process: &Process, settings: &Settings) -> Self {
        Self {
            version: VERSION,
            process: process.clone(),
            complete: false,
            sample: settings.sample.get(),
            kernels: settings.kernels.as_ref().map(ToString::to_string),
            overview: Overview::default(),
            host: Vec::new(),
            device: Vec::new(),
            errors: Vec::new(),
            unreleased: BTreeMap::new(),
            untimed: BTreeMap::new(),
        }
    }

    /// Sorts the entries by total time, drops empty ones, and works out the overview.
    ///
    /// `blocking_enqueues_ns` is the time in blocking reads, writes and maps, which the entries cannot tell from
    /// the rest. The time in `clFinish` and `clWaitForEvents` is added to it here.
    pub fn add_up(&mut self, wall_ns: u64, blocking_enqueues_ns: u64) {
        self.host.retain(|entry| entry.time.count() > 0);
        self.device.retain(|entry| entry.count > 0);
        self.errors.retain(|entry| entry.count > 0);
        self.unreleased.retain(|_, count| *count > 0);
        self.untimed.retain(|_, count| *count > 0);
        self.host
            .sort_by_key(|entry| Reverse(entry.time.total_ns()));
        self.device.sort_by_key(|entry| Reverse(entry.total_ns));
        self.errors.sort_by_key(|entry| Reverse(entry.count));

        let in_calls = |names: &[&str]| {
            let calls = self
                .host
                .iter()
                .filter(|entry| names.contains(&entry.name.as_str()));
            sum(calls.map(|entry| entry.time.total_ns()))
        };
        let transfers = self
            .device
            .iter()
            .filter(|entry| entry.kind == CommandKind::Transfer);
        self.overview = Overview {
            wall_ns,
            device_busy_ns: sum(self.device.iter().map(|entry| entry.total_ns)),
            host_waiting_ns: in_calls(&WAITING_CALLS).saturating_add(blocking_enqueues_ns),
            building_ns: in_calls(&BUILDING_CALLS),
            transfer_ns: sum(transfers.map(|entry| entry.total_ns)),
            estimated: self.sample > 1 || self.device.iter().any(|entry| entry.estimated),
        };
    }

    /// The stored form.
    pub fn to_json(&self) -> Vec<u8> {
        // Serializing fails only for maps whose keys are not strings.
        let mut json = serde_json::to_vec(self).unwrap_or_default();
        json.push(b'\n');
        json
    }
}

/// A sum that stops at the largest value instead of overflowing.
pub fn sum(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(0, u64::saturating_add)
}
