//! Many summaries as one.

use std::collections::{BTreeMap, BTreeSet};

use tracy_opencl_outputs::summary::{DeviceEntry, HostEntry, Overview};
use tracy_opencl_outputs::{Process, Summary};

use super::spread::Spread;

/// A position in [`Merged::processes`].
pub type ProcessIndex = usize;

#[derive(Default)]
pub struct Merged {
    pub processes: Vec<(Process, Overview)>,
    pub incomplete: Vec<ProcessIndex>,
    pub caveats: BTreeSet<String>,
    pub calls: BTreeMap<String, Calls>,
    pub commands: BTreeMap<String, Commands>,
    /// All commands, by host name and device.
    pub devices: BTreeMap<(String, String), DeviceEntry>,
    /// By function and error.
    pub errors: BTreeMap<(String, String), u64>,
    pub unreleased: BTreeMap<String, u64>,
    pub untimed: BTreeMap<String, u64>,
}

#[derive(Default)]
pub struct Calls {
    pub all: HostEntry,
    pub by_process: Spread<ProcessIndex>,
}

#[derive(Default)]
pub struct Commands {
    pub all: DeviceEntry,
    pub by_process: Spread<ProcessIndex>,
    /// By host name and device.
    pub by_device: Spread<(String, String)>,
}

impl Merged {
    pub fn add(&mut self, summary: Summary) {
        let index = self.processes.len();
        self.caveats.extend(summary.caveats());
        self.incomplete.extend((!summary.complete).then_some(index));
        for entry in summary.host {
            let calls = self.calls.entry(entry.name).or_default();
            calls.all.errors = calls.all.errors.saturating_add(entry.errors);
            calls.all.estimated |= entry.estimated;
            calls.all.time.merge(&entry.time);
            calls.by_process.add(index, entry.time.total_ns());
        }
        for entry in &summary.device {
            let device = (summary.process.hostname.clone(), entry.place());
            self.devices.entry(device.clone()).or_default().merge(entry);
            let commands = self.commands.entry(entry.name.clone()).or_default();
            commands.all.merge(entry);
            if entry.has_time() {
                commands.by_process.add(index, entry.total_ns);
                commands.by_device.add(device, entry.total_ns);
            }
        }
        add_counts(
            &mut self.errors,
            summary
                .errors
                .into_iter()
                .map(|entry| ((entry.function, entry.error), entry.count)),
        );
        add_counts(&mut self.unreleased, summary.unreleased);
        add_counts(&mut self.untimed, summary.untimed);
        self.processes.push((summary.process, summary.overview));
    }
}

fn add_counts<K: Ord>(totals: &mut BTreeMap<K, u64>, counts: impl IntoIterator<Item = (K, u64)>) {
    for (key, count) in counts {
        let total = totals.entry(key).or_default();
        *total = total.saturating_add(count);
    }
}
