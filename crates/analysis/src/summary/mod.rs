//! The summary of one process, version 1. `docs/reference/summary-format.md` describes the stored form.

mod breakdown;
mod build;
mod caveats;
mod device;
mod finding;
mod mistake;
mod over_time;
mod own_code;
mod problem;
mod read;
mod site;
mod slowest;
mod unreturned;
mod variant;
mod verdict;
mod write;
mod zone;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use record::time::Window;
use record::{CommandKind, Header, Process, Role};
use serde::{Deserialize, Serialize};

pub use breakdown::{Blocks, Breakdown, Memory, MetricEntry, OfWhich, Series};
pub use build::BuildEntry;
pub use caveats::loss_caveat;
pub use device::{DeviceEntry, Row};
pub use finding::Finding;
pub use mistake::Mistake;
pub use own_code::{OwnCode, OwnStack, OwnTime};
pub use problem::{Problem, Trouble};
pub use site::{CallPath, Costs, Location, Site, StackEntry};
pub use slowest::{Slowest, ZoneWork};
pub use unreturned::UnreturnedEntry;
pub use variant::{First, Shape, Variant};
pub(crate) use verdict::IdleTimes;
pub use verdict::Verdict;
pub use write::MAX_JSON_BYTES;
pub(crate) use zone::slowest_of;
pub use zone::{SlowZone, ZoneEntry};

use crate::distribution::Distribution;
use crate::units::{counted, duration, share};

/// The version that this code writes, and the newest that it reads.
pub const VERSION: u64 = 1;

/// Beyond this much source, cheaper kernels get none.
const MAX_SOURCE_BYTES: usize = 8 << 20;

/// What one process did with OpenCL.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub version: u64,
    /// Stored as `hostname`, `pid`, `rank` and `program`.
    #[serde(flatten)]
    pub process: Process,
    /// The same in all processes that one command started on one host.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub run: String,
    /// False if the process ended abruptly or is still running, or records were lost.
    #[serde(default = "yes")]
    pub complete: bool,
    /// It is of a recording that was still being written.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub running: bool,
    /// How many commands of a running process had no times yet.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub in_flight: u64,
    /// How much of the run's beginning `--keep-last` had dropped.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub dropped_ns: u64,
    /// How many were dropped, since their reader was too far behind.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub lost_records: u64,
    /// Whether it was stored with fewer rows or details, to keep its size.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub abridged: bool,
    /// The calls that threads were in at the end, the longest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unreturned: Vec<UnreturnedEntry>,
    /// The enqueue functions that the program has looked up, and whose commands we cannot see.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub untraced: Vec<String>,
    /// One command in this many was timed.
    #[serde(default = "one")]
    pub sample: u32,
    /// The `--kernels` patterns, if only those kernels were timed.
    pub kernels: Option<String>,
    /// Above 0, how many millionths `--overhead` let tracing add to the run.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub budget_ppm: u32,
    /// The stretch of the run that `report` confined it to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window: Option<Window>,
    /// The zone that `report` confined it to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
    /// The work-group sizes that `--apply` changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub applied: Vec<record::Applied>,
    /// Whose figures these are, if they are merged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub processes: Vec<Process>,
    /// If they are, the one that ran longest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slowest: Option<SlowestProcess>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// The gravest first.
    #[serde(default)]
    pub problems: Vec<Problem>,
    #[serde(default)]
    pub overview: Overview,
    /// One entry for each device and sub-device.
    #[serde(default)]
    pub breakdown: Vec<Breakdown>,
    /// The most expensive first.
    #[serde(default)]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub memory: Memory,
    /// The host's own memory that memory objects use, as with `CL_MEM_USE_HOST_PTR`.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub host_memory: Memory,
    /// The most expensive first.
    #[serde(default)]
    pub builds: Vec<BuildEntry>,
    /// These two are empty without `--stacks`.
    #[serde(default)]
    pub sites: Vec<Site>,
    #[serde(default)]
    pub stacks: Vec<StackEntry>,
    /// So are these: where the host was while no device had a command, the largest first.
    #[serde(default)]
    pub own_code: Vec<OwnCode>,
    #[serde(default)]
    pub own_stacks: Vec<OwnStack>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub metrics: Vec<MetricEntry>,
    /// One entry for each OpenCL function that was called.
    pub host: Vec<HostEntry>,
    /// One entry for each command name, device and sub-device.
    pub device: Vec<DeviceEntry>,
    /// One entry for each name that the program gave a zone.
    #[serde(default)]
    pub zones: Vec<ZoneEntry>,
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

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SlowestProcess {
    pub process: String,
    pub overview: Overview,
}

fn yes() -> bool {
    true
}

fn one() -> u32 {
    1
}

/// Where the time went. Sums over threads or devices can exceed the wall time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Overview {
    /// From the first OpenCL call to the summary.
    pub wall_ns: u64,
    /// In which a device ran any command, summed over devices.
    pub device_busy_ns: u64,
    /// In `clFinish`, `clWaitForEvents` and blocking enqueue calls.
    pub host_waiting_ns: u64,
    /// In which any thread was building programs, or in a call that drivers put off compiling until.
    pub building_ns: u64,
    /// In the device commands that are transfers.
    pub transfer_ns: u64,
    /// Whether the two device figures are estimates.
    pub estimated: bool,
    /// About how much of the wall time is due to tracing, and how much would be with no command timed.
    #[serde(skip_serializing_if = "is_zero")]
    pub added_ns: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub counting_ns: u64,
    /// The commands whose events those leave out, since their price was not measured.
    #[serde(skip_serializing_if = "is_zero")]
    pub unpriced: u64,
}

impl Overview {
    /// About how long the run takes without us.
    pub fn untraced_ns(&self) -> u64 {
        self.wall_ns.saturating_sub(self.added_ns)
    }

    /// What tracing added, in sentences.
    pub fn overhead(&self, budget_ppm: u32) -> Option<String> {
        let of_run = |ns| share(ns, self.untraced_ns());
        let (added, part) = (duration(self.added_ns), of_run(self.added_ns));
        let mut text = format!("Tracing added about {added}, or {part} of the untraced run.");
        if self.unpriced > 0 {
            text += &format!(
                " That leaves out what the driver charges for {}, which was not measured.",
                counted(self.unpriced, "event")
            );
        }
        let budget_ns = self.untraced_ns() as f64 * f64::from(budget_ppm) / 1e6;
        if budget_ppm > 0 && self.counting_ns as f64 > budget_ns {
            text += &format!(
                " Counting alone costs {}, more than the budget, so no smaller sample would help.",
                of_run(self.counting_ns)
            );
        } else if budget_ppm > 0 && self.added_ns as f64 > budget_ns {
            text += " That is more than the budget, since every name needs some commands timed.";
        }
        (self.added_ns > 0).then_some(text)
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.wall_ns = sum([self.wall_ns, other.wall_ns]);
        self.device_busy_ns = sum([self.device_busy_ns, other.device_busy_ns]);
        self.host_waiting_ns = sum([self.host_waiting_ns, other.host_waiting_ns]);
        self.building_ns = sum([self.building_ns, other.building_ns]);
        self.transfer_ns = sum([self.transfer_ns, other.transfer_ns]);
        self.added_ns = sum([self.added_ns, other.added_ns]);
        self.counting_ns = sum([self.counting_ns, other.counting_ns]);
        self.unpriced = sum([self.unpriced, other.unpriced]);
        self.estimated |= other.estimated;
    }
}

/// The calls of one OpenCL function.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HostEntry {
    pub name: String,
    /// How many calls failed.
    #[serde(default)]
    pub errors: u64,
    /// Whether the durations are scaled up from a sample. The count is exact all the same.
    #[serde(default)]
    pub estimated: bool,
    /// What the calls uploaded with no command.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub bytes: u64,
    /// Every call's duration, failed or not. Its fields, `count` and `total_ns` among them, are stored in the entry.
    #[serde(flatten)]
    pub time: Distribution,
}

impl HostEntry {
    /// Adds the figures of another entry, keeping this one's name.
    pub fn merge(&mut self, other: &Self) {
        self.errors = self.errors.saturating_add(other.errors);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.estimated |= other.estimated;
        self.time.merge(&other.time);
    }
}

/// How often a function gave one error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ErrorEntry {
    pub function: String,
    /// The error's name, such as `CL_INVALID_VALUE`.
    pub error: String,
    pub count: u64,
}

impl ErrorEntry {
    pub(crate) fn key(&self) -> (String, String) {
        (self.function.clone(), self.error.clone())
    }
}

impl Summary {
    /// An empty summary, not yet `complete`.
    pub fn new(header: &Header) -> Self {
        Self {
            version: VERSION,
            process: header.process.clone(),
            sample: header.sample.max(1),
            kernels: header.kernels.clone(),
            budget_ppm: header.budget_ppm,
            ..Self::default()
        }
    }

    /// Whose it is. Users' text is escaped.
    pub fn title(&self) -> String {
        match self.processes.len() {
            0 => self.process.to_string(),
            count => format!("{count} processes"),
        }
    }

    /// An earlier release did not look for any.
    pub fn has_looked_for_findings(&self) -> bool {
        !self.breakdown.is_empty()
    }

    /// The breakdown of all devices, where it is of too many to show each.
    pub fn merged_breakdown(&self) -> Option<Breakdown> {
        let has_many = self.breakdown.len() > 1 && !self.processes.is_empty();
        has_many.then(|| total(&self.breakdown, Breakdown::merge))
    }

    /// Puts the largest entries first, and equal ones in an order that does not depend on the run.
    pub(crate) fn sort(&mut self) {
        self.host
            .sort_by_cached_key(|entry| (Reverse(entry.time.total_ns()), entry.name.clone()));
        self.device.sort_by_cached_key(|its| {
            let longest_first = Reverse(its.total_ns);
            (longest_first, its.name.clone(), its.place(), its.kind)
        });
        let mut room = MAX_SOURCE_BYTES;
        for entry in &mut self.device {
            let variants = &mut entry.variants;
            variants.sort_by_cached_key(|variant| (Reverse(variant.total_ns), variant.id.clone()));
            for Variant { source, .. } in variants {
                room = room.saturating_sub(source.as_ref().map_or(0, String::len));
                source.take_if(|_| room == 0);
            }
        }
        self.zones
            .sort_by_cached_key(|entry| (Reverse(entry.device_ns), entry.name.clone()));
        self.errors
            .sort_by_cached_key(|its| (Reverse(its.count), its.key()));
    }

    /// Works out the overview. The entries cannot tell blocking enqueue calls from the rest.
    pub(crate) fn add_up(&mut self, wall_ns: u64, blocking_enqueues_ns: u64, building_ns: u64) {
        let in_calls = |role| {
            let calls = self.host.iter().filter(|its| Role::of(&its.name) == role);
            sum(calls.map(|its| its.time.total_ns()))
        };
        let mut overview = Overview {
            wall_ns,
            host_waiting_ns: sum([in_calls(Role::Waits), blocking_enqueues_ns]),
            building_ns,
            estimated: self.sample > 1 || self.device.iter().any(|entry| entry.estimated),
            ..Overview::default()
        };
        for entries in self.commands_by_place().into_values() {
            // An estimate, or commands that outlast a window, could exceed the wall time.
            let busy_ns = sum(entries.iter().map(|its| its.busy_ns())).min(wall_ns);
            let is_transfer = |its: &&DeviceEntry| its.kind == CommandKind::Transfer;
            let transfers = entries.into_iter().filter(is_transfer);
            let transfer_ns = sum(transfers.map(|its| its.total_ns)).min(busy_ns);
            overview.device_busy_ns = sum([overview.device_busy_ns, busy_ns]);
            overview.transfer_ns = sum([overview.transfer_ns, transfer_ns]);
        }
        self.overview = overview;
    }

    /// By [`DeviceEntry::place`].
    pub fn commands_by_place(&self) -> BTreeMap<String, Vec<&DeviceEntry>> {
        let by_place = self.device.iter().into_group_map_by(|its| its.place());
        by_place.into_iter().collect()
    }
}

/// A sum that stops at the largest value instead of overflowing.
pub fn sum(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(0, u64::saturating_add)
}

fn is_zero<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Of two totals, each with whether it is an estimate, its error and how much of that is missed time.
/// One with no error, as older summaries have, leaves it unknown.
fn error_of_sum(totals: [(bool, u64, u64); 2]) -> u64 {
    // Random errors cancel out in part, but missed time does not.
    let [one, other] = totals.map(|(_, error, missed)| error.saturating_sub(missed) as f64);
    match totals.contains(&(true, 0, 0)) {
        true => 0,
        false => sum([one.hypot(other) as u64, totals[0].2, totals[1].2]),
    }
}

pub fn add_count<K: Ord>(totals: &mut BTreeMap<K, u64>, key: K, count: u64) {
    let total = totals.entry(key).or_default();
    *total = total.saturating_add(count);
}

/// All entries as one, which has no name.
pub fn total<'a, T: Default + 'a>(
    all: impl IntoIterator<Item = &'a T>,
    merge: fn(&mut T, &T),
) -> T {
    let mut total = T::default();
    all.into_iter().for_each(|entry| merge(&mut total, entry));
    total
}

/// One entry for each key, in the order of the keys.
pub(crate) fn added_up<T, K: Ord>(
    all: impl IntoIterator<Item = T>,
    key: fn(&T) -> K,
    merge: fn(&mut T, &T),
) -> Vec<T> {
    let mut by_key = BTreeMap::new();
    for entry in all {
        let slot = by_key.entry(key(&entry));
        slot.and_modify(|all| merge(all, &entry)).or_insert(entry);
    }
    by_key.into_values().collect()
}

/// An entry of a list that has a limit.
pub(crate) trait Limited: Sized {
    /// The entry that stands for those beyond the limit, with no figures yet.
    fn others() -> Self;

    /// Adds the figures of another entry, keeping this one's name.
    fn merge(&mut self, other: &Self);

    /// Adds up all but the first `kept` in one last entry.
    fn limit(list: &mut Vec<Self>, kept: usize) {
        if list.len() > kept {
            let mut others = Self::others();
            list.drain(kept..).for_each(|entry| others.merge(&entry));
            list.push(others);
        }
    }
}
