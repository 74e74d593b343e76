//! From a tally to a summary.

use std::collections::BTreeMap;

use record::{CommandKind, Header, ObjectKind};

use super::calls::Calls;
use super::conclusions::Conclusions;
use super::figures::Tally;
use crate::summary::{Breakdown, DeviceEntry, Series, Summary, sum};

impl Tally {
    pub fn summary(&self, header: &Header, conclusions: &Conclusions<'_>, wall_ns: u64) -> Summary {
        let mut summary = Summary::new(header);
        summary.errors = self.calls.values().flat_map(Calls::errors).collect();
        summary.host = self.calls.values().map(Calls::entry).collect();
        summary.device = self.device_entries(conclusions);
        summary.zones = self.zones.entries(|key, count| {
            self.commands
                .all
                .get(&key)
                .map_or(0, |commands| commands.time_of(count))
        });
        // A release may be among the records that were lost.
        let held = ObjectKind::ALL
            .iter()
            .zip(self.objects)
            .filter(|&(_, count)| count > 0 && !conclusions.has_lost_records);
        summary.unreleased = held
            .map(|(&(_, kind), count)| (kind.into(), count as u64))
            .collect();
        summary.untimed = self.untimed.clone();
        summary.sort();
        summary.add_up(wall_ns, self.blocking_enqueues_ns);
        (summary.sites, summary.stacks) = self.sites_and_stacks(&conclusions.catalog.stacks);
        summary.memory = self.memory(conclusions);
        summary.metrics = conclusions.activity.counters.entries();
        summary.breakdown = self.breakdown(conclusions, &summary);
        let added_ns = self.added_ns(&summary);
        summary.overview.added_ns = added_ns;
        summary.overview.counting_ns = added_ns.saturating_sub(self.overhead.avoidable_ns);
        summary.overview.unpriced = self.overhead.unpriced;
        summary.findings = self.findings(conclusions, &summary);
        summary
    }

    fn added_ns(
        &self,
        Summary {
            overview,
            breakdown,
            ..
        }: &Summary,
    ) -> u64 {
        // The other devices' idle time would be there anyway.
        let idle_ns = breakdown.iter().map(|device| device.tracing_ns).min();
        // Timed launches look longer than the rest, so estimated totals may leave no idle time to take it from.
        let not_waiting_ns = overview.wall_ns.saturating_sub(overview.host_waiting_ns);
        let outside_waits_ns = self.overhead.total_ns().min(not_waiting_ns);
        idle_ns
            .max(overview.estimated.then_some(outside_waits_ns))
            .unwrap_or(0)
    }

    fn device_entries(&self, conclusions: &Conclusions<'_>) -> Vec<DeviceEntry> {
        let mut by_name = BTreeMap::<_, DeviceEntry>::new();
        for (key, commands) in &self.commands.all {
            let mut entry = commands.entry(*key, conclusions);
            let variants = std::mem::take(&mut entry.variants);
            if entry.count > 0 {
                let known = by_name.entry((key.device, &commands.about.name, entry.kind));
                known
                    .and_modify(|known| known.merge(&entry))
                    .or_insert(entry)
                    .variants
                    .extend(variants);
            }
        }
        by_name.into_values().collect()
    }

    fn breakdown(&self, conclusions: &Conclusions<'_>, summary: &Summary) -> Vec<Breakdown> {
        let activity = conclusions.activity;
        let used = (self.commands.all.iter()).filter(|(_, its)| its.uses.iter().len() > 0);
        let mut devices: BTreeMap<_, _> = used
            .map(|(key, its)| (key.device, (&*its.about.device, its.about.sub_device)))
            .collect();
        if devices.is_empty() {
            // A part of a run may have earlier commands, and none of its own.
            let id = activity.devices.keys().next();
            devices.insert(*id.unwrap_or(&u32::MAX), Default::default());
        }
        let of = |(id, (device, sub_device)): (u32, (&str, _))| {
            let shares = activity.devices.get(&id).unwrap_or(&activity.unused);
            let known = conclusions.times_everything.then(|| shares.breakdown());
            let mut parts = Breakdown {
                device: device.into(),
                sub_device,
                ..known.unwrap_or_default()
            };
            if !conclusions.times_everything {
                estimate(&mut parts, summary);
            }
            if !conclusions.has_time_axis {
                (parts.kernels_over_time, parts.transfers_over_time) =
                    (Series::default(), Series::default());
            }
            let left_ns = parts.fit(summary.overview.wall_ns);
            match conclusions.times_everything {
                true => parts.own_code_ns = left_ns,
                false => parts.unknown_ns += left_ns,
            }
            match conclusions.has_lost_records {
                true => parts.forget_idle_time(),
                false => (self.overhead).allow_for(&mut parts, !conclusions.times_everything),
            }
            parts
        };
        devices.into_iter().map(of).collect()
    }
}

/// Where commands were left out, only their totals are known.
fn estimate(parts: &mut Breakdown, summary: &Summary) {
    let its = || {
        summary
            .device
            .iter()
            .filter(|entry| (&entry.device, entry.sub_device) == (&parts.device, parts.sub_device))
    };
    let busy = [
        CommandKind::Kernel,
        CommandKind::Transfer,
        CommandKind::Other,
    ]
    .map(|kind| {
        sum(its()
            .filter(|entry| entry.kind == kind)
            .map(DeviceEntry::busy_ns))
    });
    [
        parts.kernels_ns,
        parts.transfers_ns,
        parts.other_commands_ns,
    ] = busy;
    parts.estimated = summary.overview.estimated;
}
