//! Many summaries as one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use itertools::{Itertools, chain};
use record::{CommandKind, Process};

use crate::summary::{
    BuildEntry, DeviceEntry, ErrorEntry, Finding, HostEntry, Limited, Overview, OwnCode, OwnStack,
    Problem, Site, SlowestProcess, StackEntry, Summary, VERSION, ZoneEntry, add_count, added_up,
    sum,
};

/// Only so many processes keep their figures over time.
const WITH_SERIES: usize = 64;

/// A position in [`Merged::processes`].
type ProcessIndex = usize;
/// Nanoseconds, for the processes that have any.
type Spread = BTreeMap<ProcessIndex, u64>;

#[derive(Default)]
pub struct Merged {
    pub processes: Vec<(Process, Overview)>,
    pub incomplete: Vec<ProcessIndex>,
    /// What any of them leaves out on purpose, in sentences.
    pub selection_caveats: BTreeSet<String>,
    /// By name.
    pub calls: BTreeMap<String, (HostEntry, Spread)>,
    pub commands: BTreeMap<(String, CommandKind), Commands>,
    zones: BTreeMap<String, ZoneEntry>,
    kernel_patterns: BTreeSet<String>,
    /// The longest breakdowns, which keep their series: the wall time and the position of each.
    with_series: BinaryHeap<(Reverse<u64>, usize)>,
    /// All else. Its memory is that of the process with the highest peak.
    rest: Summary,
}

#[derive(Default)]
pub struct Commands {
    pub by_process: Spread,
    /// With the name of each one's host, ascending by that and by device.
    pub by_device: Vec<(String, DeviceEntry)>,
    /// The ids of the variants whose source one of those has.
    with_source: BTreeSet<String>,
}

impl Commands {
    fn add(&mut self, process: ProcessIndex, host: &String, mut entry: DeviceEntry) {
        if entry.has_time() {
            add_count(&mut self.by_process, process, entry.total_ns);
        }
        // One copy of a kernel's source will do.
        for its in &mut entry.variants {
            its.source
                .take_if(|_| !self.with_source.insert(its.id.clone()));
        }
        let (known, place) = (&mut self.by_device, (host, &entry.device, entry.sub_device));
        match known.binary_search_by_key(&place, |(host, its)| (host, &its.device, its.sub_device))
        {
            Ok(at) => known[at].1.merge(&entry),
            Err(at) => {
                known.reserve_exact(1);
                known.insert(at, (host.clone(), entry));
            }
        }
    }

    fn total(&self) -> DeviceEntry {
        DeviceEntry::on_all_devices(self.by_device.iter().map(|(_, entry)| entry))
    }
}

impl Merged {
    pub fn add(&mut self, mut summary: Summary) {
        let (index, label) = (self.processes.len(), summary.process.label());
        self.add_selection(&summary);
        self.add_answers(&mut summary, &label);
        let has_gap = summary.lost_records > 0 || !(summary.complete || summary.running);
        self.incomplete.extend(has_gap.then_some(index));
        for mut entry in summary.zones {
            for slow in entry.slow_ones() {
                slow.process.get_or_insert_with(|| label.clone());
            }
            let known = self.zones.entry(entry.name.clone());
            known.and_modify(|all| all.merge(&entry)).or_insert(entry);
        }
        for entry in summary.host {
            let (all, by_process) = self.calls.entry(entry.name.clone()).or_default();
            all.merge(&entry);
            add_count(by_process, index, entry.time.total_ns());
            all.name = entry.name;
        }
        for entry in summary.device {
            let key = (entry.name.clone(), entry.kind);
            let commands = self.commands.entry(key).or_default();
            commands.add(index, &summary.process.hostname, entry);
        }

        let all = &mut self.rest;
        all.overview.merge(&summary.overview);
        all.running |= summary.running;
        all.in_flight = sum([all.in_flight, summary.in_flight]);
        all.dropped_ns = all.dropped_ns.max(summary.dropped_ns);
        all.abridged |= summary.abridged;
        all.lost_records = sum([all.lost_records, summary.lost_records]);
        for applied in summary.applied {
            if !all.applied.contains(&applied) {
                all.applied.push(applied);
            }
        }
        for mut call in summary.unreturned {
            call.process.get_or_insert_with(|| label.clone());
            all.unreturned.push(call);
        }
        for mut device in summary.breakdown {
            device.process.get_or_insert_with(|| label.clone());
            self.with_series
                .push((Reverse(device.wall_ns), all.breakdown.len()));
            all.breakdown.push(device);
            if self.with_series.len() > WITH_SERIES
                && let Some((_, shortest)) = self.with_series.pop()
            {
                all.breakdown[shortest].forget_series();
            }
        }
        for mut metric in summary.metrics.into_iter().filter(|_| index < WITH_SERIES) {
            metric.device = format!("{label}: {}", metric.device);
            all.metrics.push(metric);
        }
        if summary.memory.peak_bytes > all.memory.peak_bytes {
            all.memory = summary.memory;
        }
        if summary.host_memory.peak_bytes > all.host_memory.peak_bytes {
            all.host_memory = summary.host_memory;
        }
        if !summary.own_code.is_empty() {
            all.own_code = OwnCode::added_up(chain!(all.own_code.drain(..), summary.own_code));
            all.own_stacks =
                OwnStack::added_up(chain!(all.own_stacks.drain(..), summary.own_stacks));
        }
        all.builds = BuildEntry::added_up(chain!(all.builds.drain(..), summary.builds));
        all.untraced = chain!(all.untraced.drain(..), summary.untraced)
            .unique()
            .collect();
        if !summary.sites.is_empty() {
            all.sites = Site::added_up(chain!(all.sites.drain(..), summary.sites));
            all.stacks = StackEntry::added_up(chain!(all.stacks.drain(..), summary.stacks));
        }
        let errors = chain!(all.errors.drain(..), summary.errors);
        all.errors = added_up(errors, ErrorEntry::key, |all, more| {
            all.count = sum([all.count, more.count])
        });
        for (kind, count) in summary.unreleased {
            add_count(&mut all.unreleased, kind, count);
        }
        for (cause, count) in summary.untimed {
            add_count(&mut all.untimed, cause, count);
        }
        self.processes.push((summary.process, summary.overview));
    }

    /// Each finding and problem names its processes, and the verdict is that of the slowest.
    fn add_answers(&mut self, summary: &mut Summary, label: &str) {
        let all = &mut self.rest;
        for finding in summary
            .findings
            .iter_mut()
            .filter(|its| its.processes.is_empty())
        {
            (finding.processes, finding.wall_ns) =
                (vec![label.into()], summary.overview.untraced_ns());
        }
        for problem in summary
            .problems
            .iter_mut()
            .filter(|its| its.processes.is_empty())
        {
            problem.processes.push(label.into());
        }
        all.findings = Finding::added_up(
            chain!(all.findings.drain(..), summary.findings.drain(..)),
            0,
        );
        all.problems =
            Problem::added_up(chain!(all.problems.drain(..), summary.problems.drain(..)));
        let slowest = summary.slowest.take().unwrap_or_else(|| {
            (summary.verdict.iter_mut())
                .for_each(|its| its.text = format!("In {label}, the slowest: {}", its.text));
            SlowestProcess {
                process: label.into(),
                overview: summary.overview,
            }
        });
        if all
            .slowest
            .as_ref()
            .is_none_or(|known| known.overview.wall_ns < slowest.overview.wall_ns)
        {
            (all.slowest, all.verdict) = (Some(slowest), summary.verdict.take());
        }
    }

    fn add_selection(&mut self, summary: &Summary) {
        self.selection_caveats.extend(summary.selection_caveats());
        self.kernel_patterns.extend(summary.kernels.clone());
        let all = &mut self.rest;
        all.sample = all.sample.max(summary.sample);
        all.window = all.window.or(summary.window);
        all.zone = all.zone.take().or(summary.zone.clone());
        // Their sums say nothing of a budget, unless all had the same.
        let is_common = self.processes.is_empty() || all.budget_ppm == summary.budget_ppm;
        all.budget_ppm = if is_common { summary.budget_ppm } else { 0 };
    }

    /// With one entry for each command, whatever devices it ran on.
    pub fn totals(&self) -> Summary {
        self.with_commands(self.commands.values().map(Commands::total).collect())
    }

    /// In the stored format. Devices of several hosts are told apart by the host's name.
    pub fn into_summary(mut self) -> Summary {
        let has_one_host = self.common(|process| &process.hostname).is_some();
        let commands = std::mem::take(&mut self.commands).into_values();
        let mut entries = Vec::new();
        for (host, mut entry) in commands.flat_map(|its| its.by_device) {
            if !has_one_host {
                entry.device = format!("{host}: {}", entry.device);
            }
            entries.push(entry);
        }
        self.with_commands(entries)
    }

    fn with_commands(&self, device: Vec<DeviceEntry>) -> Summary {
        let mut summary = Summary {
            version: VERSION,
            process: Process {
                hostname: self.common(|its| &its.hostname).unwrap_or_default(),
                program: self.common(|its| &its.program).unwrap_or_default(),
                script: self.common(|its| &its.script).flatten(),
                ..Process::default()
            },
            complete: self.incomplete.is_empty() && !self.rest.running,
            sample: self.rest.sample.max(1),
            kernels: (!self.kernel_patterns.is_empty())
                .then(|| self.kernel_patterns.iter().join(",")),
            processes: self.processes.iter().map(|(its, _)| its.clone()).collect(),
            host: self.calls.values().map(|(all, _)| all.clone()).collect(),
            device,
            zones: self.zones.values().cloned().collect(),
            ..self.rest.clone()
        };
        // What a short-lived helper wastes does not matter beside the longest process.
        let longest_ns = summary.slowest.as_ref().map(|its| its.overview.wall_ns);
        summary.findings = Finding::added_up(summary.findings, longest_ns.unwrap_or(0));
        summary.sort();
        summary
    }

    /// The value that all processes have, if there is one.
    fn common<T: Clone + PartialEq>(&self, field: fn(&Process) -> &T) -> Option<T> {
        let mut values = self.processes.iter().map(|(process, _)| field(process));
        values.all_equal_value().ok().cloned()
    }
}
