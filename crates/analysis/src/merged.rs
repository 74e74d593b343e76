//! Many summaries as one.

use std::collections::{BTreeMap, BTreeSet};

use record::{CommandKind, Header, Process};

use crate::spread::Spread;
use crate::summary::{
    Breakdown, DeviceEntry, ErrorEntry, Finding, HostEntry, Memory, MetricEntry, Overview,
    Selection, Series, Site, StackEntry, Summary, UnreturnedEntry, ZoneEntry, add_counts,
};

/// Only so many processes keep their figures over time.
const WITH_SERIES: usize = 64;

/// A position in [`Merged::processes`].
pub type ProcessIndex = usize;
/// A command's name and kind.
type Command = (String, CommandKind);

#[derive(Clone, Default)]
pub struct Merged {
    pub processes: Vec<(Process, Overview)>,
    pub incomplete: Vec<ProcessIndex>,
    pub lost_records: u64,
    abridged: bool,
    pub unreturned: Vec<UnreturnedEntry>,
    pub selections: BTreeSet<Selection>,
    pub zones: BTreeMap<String, ZoneEntry>,
    pub calls: BTreeMap<String, (HostEntry, Spread<ProcessIndex>)>,
    pub commands: BTreeMap<Command, Commands>,
    /// By function and error.
    errors: BTreeMap<(String, String), u64>,
    pub unreleased: BTreeMap<String, u64>,
    pub untimed: BTreeMap<String, u64>,
    pub breakdown: Vec<Breakdown>,
    findings: Vec<Finding>,
    /// That of the process with the highest peak.
    pub memory: Memory,
    pub sites: Vec<Site>,
    stacks: Vec<StackEntry>,
    pub metrics: Vec<MetricEntry>,
}

#[derive(Clone, Default)]
pub struct Commands {
    pub by_process: Spread<ProcessIndex>,
    /// With the name of each one's host, ascending by that and by device.
    pub by_device: Vec<(String, DeviceEntry)>,
    /// The ids of the variants whose source one of those has.
    with_source: BTreeSet<String>,
}

impl Merged {
    pub fn add(&mut self, mut summary: Summary) {
        let index = self.processes.len();
        self.add_analysis(&mut summary);
        self.selections.insert(summary.selection());
        for entry in summary.zones {
            let all = self.zones.entry(entry.name.clone()).or_default();
            all.merge(&entry);
            all.name = entry.name;
        }
        self.incomplete.extend((!summary.complete).then_some(index));
        for entry in summary.host {
            let (all, by_process) = self.calls.entry(entry.name.clone()).or_default();
            all.merge(&entry);
            by_process.add(index, entry.time.total_ns());
            all.name = entry.name;
        }
        let host = &summary.process.hostname;
        for mut entry in summary.device {
            let commands = self
                .commands
                .entry((entry.name.clone(), entry.kind))
                .or_default();
            if entry.has_time() {
                commands.by_process.add(index, entry.total_ns);
            }
            // One copy of a kernel's source will do.
            for variant in entry.variants.iter_mut().filter(|its| its.source.is_some()) {
                if !commands.with_source.insert(variant.id.clone()) {
                    variant.source = None;
                }
            }
            let (known, place) = (
                &mut commands.by_device,
                (host, &entry.device, entry.sub_device),
            );
            match known
                .binary_search_by(|(host, its)| (host, &its.device, its.sub_device).cmp(&place))
            {
                Ok(at) => known[at].1.merge(&entry),
                Err(at) => {
                    known.reserve_exact(1);
                    known.insert(at, (host.clone(), entry));
                }
            }
        }
        let errors = summary.errors.into_iter();
        add_counts(
            &mut self.errors,
            errors.map(|entry| ((entry.function, entry.error), entry.count)),
        );
        add_counts(&mut self.unreleased, summary.unreleased);
        add_counts(&mut self.untimed, summary.untimed);
        self.processes.push((summary.process, summary.overview));
    }

    fn add_analysis(&mut self, summary: &mut Summary) {
        let label = summary.process.label();
        self.abridged |= summary.abridged;
        self.lost_records = self.lost_records.saturating_add(summary.lost_records);
        for mut call in summary.unreturned.drain(..) {
            call.process.get_or_insert_with(|| label.clone());
            self.unreturned.push(call);
        }
        let has_series = self.processes.len() < WITH_SERIES;
        for mut device in summary.breakdown.drain(..) {
            device.process.get_or_insert_with(|| label.clone());
            if !has_series {
                (device.kernels_over_time, device.transfers_over_time) =
                    (Series::default(), Series::default());
            }
            self.breakdown.push(device);
        }
        for mut metric in summary.metrics.drain(..).filter(|_| has_series) {
            metric.device = format!("{label}: {}", metric.device);
            self.metrics.push(metric);
        }
        if summary.memory.peak_bytes > self.memory.peak_bytes {
            self.memory = std::mem::take(&mut summary.memory);
        }
        self.findings =
            Finding::added_up(self.findings.drain(..).chain(summary.findings.drain(..)), 0);
        if !summary.sites.is_empty() {
            self.sites = Site::added_up(self.sites.drain(..).chain(summary.sites.drain(..)));
            self.stacks =
                StackEntry::added_up(self.stacks.drain(..).chain(summary.stacks.drain(..)));
        }
    }

    /// What a short-lived helper wastes does not matter beside the longest process.
    pub fn findings(&self) -> Vec<Finding> {
        let longest_ns = self
            .processes
            .iter()
            .map(|(_, overview)| overview.wall_ns)
            .max();
        Finding::added_up(self.findings.clone(), longest_ns.unwrap_or(0))
    }

    pub fn overview(&self) -> Overview {
        let mut all = Overview::default();
        self.processes
            .iter()
            .for_each(|(_, overview)| all.merge(overview));
        all
    }

    /// Zero unless all processes had the same, since their sums say nothing of it then.
    pub fn budget_ppm(&self) -> u32 {
        let budgets = self.selections.iter().map(|its| its.budget_ppm);
        let common = budgets.reduce(|one, other| if one == other { one } else { 0 });
        common.unwrap_or(0)
    }

    pub fn hosts(&self) -> BTreeSet<&String> {
        self.processes
            .iter()
            .map(|(process, _)| &process.hostname)
            .collect()
    }

    pub fn errors(&self) -> Vec<ErrorEntry> {
        let errors = self.errors.clone().into_iter();
        errors
            .map(|((function, error), count)| ErrorEntry {
                function,
                error,
                count,
            })
            .collect()
    }

    /// In the stored format. Devices of several hosts are told apart by the host's name.
    pub fn into_summary(self) -> Summary {
        let processes = || self.processes.iter().map(|(process, _)| process);
        let common = |field: fn(&Process) -> &String| {
            let values: BTreeSet<_> = processes().map(field).collect();
            values
                .first()
                .filter(|_| values.len() == 1)
                .map(|&value| value.clone())
        };
        let hostname = common(|process| &process.hostname);
        let kernels: BTreeSet<_> = self
            .selections
            .iter()
            .filter_map(|its| its.kernels.clone())
            .collect();
        let mut summary = Summary::new(&Header {
            process: Process {
                hostname: hostname.clone().unwrap_or_default(),
                program: common(|process| &process.program).unwrap_or_default(),
                script: processes()
                    .map(|process| process.script.clone())
                    .reduce(|all, its| all.filter(|all| Some(all) == its.as_ref()))
                    .flatten(),
                ..Process::default()
            },
            budget_ppm: self.budget_ppm(),
            sample: self.selections.last().map_or(1, |its| its.sample),
            kernels: kernels
                .into_iter()
                .reduce(|all, more| format!("{all},{more}")),
        });
        summary.abridged = self.abridged;
        summary.complete = self.incomplete.is_empty();
        summary.window = self.selections.iter().find_map(|its| its.window);
        summary.zone = self.selections.iter().find_map(|its| its.zone.clone());
        summary.processes = processes().cloned().collect();
        summary.overview = self.overview();
        (summary.errors, summary.findings) = (self.errors(), self.findings());
        (summary.breakdown, summary.memory, summary.metrics) =
            (self.breakdown, self.memory, self.metrics);
        (summary.lost_records, summary.unreturned) = (self.lost_records, self.unreturned);
        (summary.sites, summary.stacks) = (self.sites, self.stacks);
        summary.host = self.calls.into_values().map(|(all, _)| all).collect();
        for (host, mut entry) in self
            .commands
            .into_values()
            .flat_map(|commands| commands.by_device)
        {
            if hostname.is_none() {
                entry.device = format!("{host}: {}", entry.device);
            }
            summary.device.push(entry);
        }
        summary.zones = self.zones.into_values().collect();
        (summary.unreleased, summary.untimed) = (self.unreleased, self.untimed);
        summary.sort();
        summary
    }
}
