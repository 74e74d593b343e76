//! What the repeated runs of one side measured.

use std::collections::{BTreeMap, BTreeSet};

use record::CommandKind;

use super::noise::Sample;
use crate::summary::{HostEntry, Summary, sum};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Run,
    Kernels,
    OtherCommands,
    Zones,
    Calls,
    Findings,
}

impl Topic {
    pub fn title(self) -> &'static str {
        match self {
            Self::Run => "The whole run",
            Self::Kernels => "Kernels",
            Self::OtherCommands => "Transfers and other commands",
            Self::Zones => "Zones, on the host",
            Self::Calls => "Host calls",
            Self::Findings => "Findings, by what a fix would save",
        }
    }
}

pub(super) const WALL: &str = "wall";
pub(super) const DEVICE_BUSY: &str = "device busy";

#[derive(Clone, Debug, Default)]
pub struct Side {
    pub(super) name: String,
    pub(super) runs: usize,
    /// The time and the count in each of the runs that had any.
    pub(super) amounts: BTreeMap<(Topic, String), Vec<(u64, u64)>>,
    pub(super) devices: BTreeSet<String>,
    pub(super) programs: BTreeSet<String>,
    pub(super) caveats: BTreeSet<String>,
    /// An earlier release did not look for any.
    pub(super) lacks_findings: bool,
    /// A run lacks its beginning, or has not ended.
    pub(super) has_partial_run: bool,
    pub has_incomplete_run: bool,
}

impl Side {
    pub fn new(name: String) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }

    pub(super) fn times(&self, key: &(Topic, String)) -> Option<Sample> {
        Sample::of(self.amounts.get(key)?.iter().map(|amount| amount.0))
    }

    /// The time and the count of a typical run.
    pub(super) fn typical(&self, key: &(Topic, String)) -> Option<(u64, u64)> {
        let counts = Sample::of(self.amounts.get(key)?.iter().map(|amount| amount.1))?;
        Some((self.times(key)?.typical(), counts.typical()))
    }

    /// With the mean time of each command, zone and call, in the place of its total.
    pub(super) fn means(&self) -> Self {
        let mut means = self.clone();
        (means.amounts).retain(|(topic, _), _| ![Topic::Run, Topic::Findings].contains(topic));
        for (ns, count) in means.amounts.values_mut().flatten() {
            *ns = ns.checked_div(*count).unwrap_or(0);
        }
        means
    }

    pub fn add(&mut self, run: &Summary) {
        let mut amounts = BTreeMap::<_, (u64, u64)>::new();
        let mut add = |topic, name: &str, ns, count| {
            let amount = amounts.entry((topic, name.to_owned())).or_default();
            *amount = (sum([amount.0, ns]), sum([amount.1, count]));
        };
        let overview = &run.overview;
        // Ranks run side by side. Other processes may well run one after the other.
        let slowest = run
            .slowest
            .as_ref()
            .filter(|_| run.processes.iter().all(|its| its.rank.is_some()));
        add(
            Topic::Run,
            WALL,
            slowest.map_or(overview, |its| &its.overview).wall_ns,
            0,
        );
        add(Topic::Run, DEVICE_BUSY, overview.device_busy_ns, 0);
        add(Topic::Run, "host waiting", overview.host_waiting_ns, 0);
        add(Topic::Run, "building programs", overview.building_ns, 0);
        // By name, so that a kernel whose source was edited is still the same.
        for entry in &run.device {
            let topic = match entry.kind {
                CommandKind::Kernel => Topic::Kernels,
                _ => Topic::OtherCommands,
            };
            add(topic, entry.shown(), entry.total_ns, entry.count);
            self.devices.insert(entry.device.clone());
        }
        for zone in &run.zones {
            add(Topic::Zones, &zone.name, zone.host_ns, zone.count);
        }
        for HostEntry { name, time, .. } in &run.host {
            add(Topic::Calls, name, time.total_ns(), time.count());
        }
        // Without the line, which any edit moves.
        for finding in &run.findings {
            let name = format!("{}: {}", finding.kind, finding.location.name);
            add(Topic::Findings, &name, finding.cost_ns, finding.count);
        }
        for (key, amount) in amounts {
            self.amounts.entry(key).or_default().push(amount);
        }

        self.runs += 1;
        self.programs.insert(run.process.title().into());
        self.caveats.extend(run.caveats());
        for cause in run.untimed.keys() {
            self.caveats
                .insert(format!("Some commands could not be timed: {cause}."));
        }
        self.lacks_findings |= !run.has_looked_for_findings();
        self.has_partial_run |= run.dropped_ns > 0 || run.running;
        self.has_incomplete_run |= !run.complete;
    }
}
