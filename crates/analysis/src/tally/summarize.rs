//! From a tally to a summary.

use std::collections::BTreeMap;

use record::{CommandKind, Device, ObjectKind};

use super::Tally;
use super::calls::Calls;
use crate::activity::Activity;
use crate::catalog::Catalog;
use crate::in_flight::Unfinished;
use crate::model::Model;
use crate::questions::Questions;
use crate::summary::{
    Breakdown, DeviceEntry, OwnCode, OwnStack, Summary, UnreturnedEntry, Verdict, sum,
};

/// What a summary needs besides the tally.
pub struct Conclusions<'a> {
    pub catalog: &'a Catalog,
    pub activity: &'a Activity,
    pub model: &'a Model,
    pub questions: &'a Questions,
    /// Each with its stack.
    pub unreturned: &'a [(UnreturnedEntry, u32)],
    pub never_finished: Vec<Unfinished>,
    /// Otherwise the process goes on.
    pub has_ended: bool,
    pub ended_ns: u64,
    pub has_time_axis: bool,
    pub times_everything: bool,
    pub has_lost_records: bool,
}

impl Conclusions<'_> {
    /// Lost records may be those of commands that kept a device busy.
    fn own_code(&self, breakdown: &[Breakdown]) -> (Vec<OwnCode>, Vec<OwnStack>) {
        let (samples, stacks) = (&self.activity.sampled, &self.catalog.sampled);
        let own_ns = breakdown
            .iter()
            .map(|its| its.own_code_ns)
            .min()
            .unwrap_or(0);
        match self.has_lost_records {
            true => Default::default(),
            false => (
                samples.lines(own_ns, stacks),
                samples.stacks(own_ns, stacks),
            ),
        }
    }
}

impl Tally {
    /// Gives `empty` its figures and its answers.
    pub fn fill_in(&self, empty: Summary, conclusions: &Conclusions<'_>, wall_ns: u64) -> Summary {
        let (sites, stacks) = self.sites_and_stacks(&conclusions.catalog.stacks);
        let estimate = |key, count| self.commands.all[&key].magnitudes.time_of(count, None);
        let mut summary = Summary {
            errors: self.calls.values().flat_map(Calls::errors).collect(),
            host: self.calls.values().map(Calls::entry).collect(),
            device: self.device_entries(conclusions),
            zones: self.zones.entries(estimate),
            untimed: self.untimed.clone(),
            sites,
            stacks,
            memory: self.memory(&conclusions.questions.peak, conclusions),
            host_memory: self.memory(&conclusions.questions.host_peak, conclusions),
            builds: self.builds(conclusions),
            metrics: conclusions.activity.counters.entries(),
            ..empty
        };
        for ((_, kind), count) in ObjectKind::ALL.into_iter().zip(self.objects) {
            // A release may be among the records that were lost.
            if count > 0 && !conclusions.has_lost_records {
                summary.unreleased.insert(kind.into(), count as u64);
            }
        }
        summary.sort();
        summary.add_up(
            wall_ns,
            self.blocking_enqueues_ns,
            conclusions.questions.builds.total_ns,
        );
        summary.breakdown = self.breakdown(conclusions, &summary);
        (summary.own_code, summary.own_stacks) = conclusions.own_code(&summary.breakdown);
        let added_ns = self.added_ns(&summary);
        summary.overview.added_ns = added_ns;
        summary.overview.counting_ns = added_ns.saturating_sub(self.overhead.avoidable_ns);
        summary.overview.unpriced = self.overhead.unpriced;
        summary.findings = self.findings(conclusions, &summary);
        summary.problems = self.problems(conclusions);
        summary.verdict = Verdict::of(&summary, &self.idle_times(conclusions));
        summary
    }

    fn added_ns(&self, summary: &Summary) -> u64 {
        let overview = &summary.overview;
        // The other devices' idle time would be there anyway.
        let idle_ns = summary.breakdown.iter().map(|its| its.tracing_ns).min();
        // Timed launches look longer than the rest, so estimated totals may leave no idle time to take it from.
        let not_waiting_ns = overview.wall_ns.saturating_sub(overview.host_waiting_ns);
        let outside_waits_ns = self.overhead.total_ns().min(not_waiting_ns);
        let added_ns = idle_ns.max(overview.estimated.then_some(outside_waits_ns));
        added_ns.unwrap_or(0)
    }

    fn device_entries(&self, conclusions: &Conclusions<'_>) -> Vec<DeviceEntry> {
        let mut by_name = BTreeMap::<_, DeviceEntry>::new();
        for (key, commands) in &self.commands.all {
            let mut entry = commands.finished(*key, conclusions);
            // They all differ, so merging need not search them.
            let variants = std::mem::take(&mut entry.variants);
            if entry.count > 0 {
                let known = by_name.entry((key.device, &commands.entry.name, entry.kind));
                let all = known.and_modify(|all| all.merge(&entry)).or_insert(entry);
                all.variants.extend(variants);
            }
        }
        by_name.into_values().collect()
    }

    fn breakdown(&self, conclusions: &Conclusions<'_>, summary: &Summary) -> Vec<Breakdown> {
        let (activity, is_exact) = (conclusions.activity, conclusions.times_everything);
        let used = (self.commands.all.values()).filter(|its| its.uses.iter().len() > 0);
        let mut devices = BTreeMap::from_iter(used.map(|its| (its.device.id, &its.device)));
        let none = Device::default();
        if devices.is_empty() {
            // A part of a run may have earlier commands, and none of its own.
            devices.insert(*activity.devices.keys().next().unwrap_or(&u32::MAX), &none);
        }
        let of = |(id, device): (u32, &Device)| {
            let shares = activity.devices.get(&id).unwrap_or(&activity.unused);
            let mut parts = match is_exact {
                true => shares.breakdown(),
                false => estimate(device, summary),
            };
            (parts.device, parts.sub_device) = (device.label.clone(), device.sub_device);
            let left_ns = parts.fit(summary.overview.wall_ns);
            match is_exact {
                true => parts.own_code_ns = left_ns,
                false => parts.unknown_ns += left_ns,
            }
            match conclusions.has_lost_records {
                true => parts.forget_idle_time(),
                false => self.overhead.allow_for(&mut parts, !is_exact),
            }
            parts.fit_inner_parts();
            if is_exact && conclusions.has_time_axis {
                let (step_ns, steps) = shares.steps();
                parts.set_series(step_ns, &steps, !conclusions.has_lost_records);
            }
            parts
        };
        devices.into_iter().map(of).collect()
    }
}

/// Where commands were left out, only their totals are known.
fn estimate(device: &Device, summary: &Summary) -> Breakdown {
    let busy_ns = |kind| {
        let wanted = (&device.label, device.sub_device, kind);
        let is_wanted = |its: &&DeviceEntry| (&its.device, its.sub_device, its.kind) == wanted;
        let entries = summary.device.iter().filter(is_wanted);
        sum(entries.map(DeviceEntry::busy_ns))
    };
    Breakdown {
        kernels_ns: busy_ns(CommandKind::Kernel),
        transfers_ns: busy_ns(CommandKind::Transfer),
        other_commands_ns: busy_ns(CommandKind::Other),
        estimated: summary.overview.estimated,
        ..Breakdown::default()
    }
}
