//! Weighs the evidence. A false finding is worse than none.

use std::collections::BTreeMap;

use record::CommandKind;

use super::uses::Figures;
use super::{Conclusions, Tally};
use crate::catalog::Stacks;
use crate::evidence::{Charge, Evidence, Place, Transfers};
use crate::scaled;
use crate::summary::{Finding, Mistake, Summary, sum};

/// A shorter kernel is mostly its launch, however many groups it has.
const SHORTEST_KERNEL_NS: u64 = 50_000;
/// Any program runs some code of its own.
const STARVED_PERCENT: u64 = 5;

/// How often it must happen at one site.
fn least_cases(mistake: Mistake) -> u64 {
    match mistake {
        Mistake::WaitAfterEach | Mistake::WaitForEachResult => 50,
        Mistake::AllocationChurn | Mistake::SmallPieces => 8,
        Mistake::StarvedDevice => 3,
        _ => 1,
    }
}

impl Tally {
    pub(super) fn findings(&self, all: &Conclusions<'_>, summary: &Summary) -> Vec<Finding> {
        let (stacks, transfers) = (&all.catalog.stacks, self.transfers());
        let mut by_site = BTreeMap::<_, (Evidence, u32)>::new();
        let ledgers = [&all.activity.ledger, &all.objects.ledger];
        for (&charge, &evidence) in ledgers.iter().flat_map(|ledger| &ledger.charges) {
            if !all.has_lost_records || charge.mistake.survives_loss() {
                let site = by_site.entry((charge.mistake, self.locate(charge.place, stacks)));
                let (total, _) = site.or_insert((Evidence::default(), charge.place.stack));
                total.merge(self.priced(charge, evidence, &transfers));
            }
        }
        let (wall_ns, devices) = (summary.overview.untraced_ns(), summary.breakdown.iter());
        let own_code_ns = devices.clone().map(|its| its.own_code_ns).min();
        let launching = devices.map(|its| sum([its.queued_ns, its.other_calls_ns]));
        let launching_ns = launching.max().unwrap_or(0);
        let has_events = self.overhead.events_ns > 0;
        let mut findings = Vec::new();
        for ((cause, location), (evidence, stack)) in by_site {
            let (mut cost_ns, mut least_ns) = (evidence.cost_ns, 0);
            match cause {
                Mistake::StarvedDevice => {
                    let corrected_ns = cost_ns.saturating_sub(all.activity.corrected_ns);
                    cost_ns = corrected_ns.min(own_code_ns.unwrap_or(0));
                    least_ns = wall_ns / 100 * STARVED_PERCENT;
                }
                // The breakdown has allowed for the events that make each round trip longer.
                Mistake::WaitAfterEach | Mistake::WaitForEachResult if has_events => {
                    cost_ns = cost_ns.min(launching_ns);
                }
                _ => {}
            }
            if evidence.cases >= least_cases(cause) && cost_ns >= least_ns {
                findings.push(Finding {
                    cause,
                    count: evidence.count,
                    cost_ns,
                    location,
                    code: stacks.code(stack),
                    bytes: evidence.bytes,
                    ..Finding::default()
                });
            }
        }
        // The records that show an overlap may be among the lost ones.
        if !all.has_lost_records {
            findings.extend(self.too_few_groups(summary, stacks));
        }
        let mut findings = Finding::added_up(findings, wall_ns);
        // Threads can waste more time together than the run has.
        (findings.iter_mut()).for_each(|its| its.cost_ns = its.cost_ns.min(wall_ns));
        findings
    }

    /// The figures of the transfers that cost about the same, and the number of all commands.
    fn transfers(&self) -> (BTreeMap<Transfers, Figures>, u64) {
        let (mut alike, mut count) = (BTreeMap::<_, Figures>::new(), 0);
        for (&key, row) in &self.commands.all {
            count += row.entry.count;
            if row.entry.kind == CommandKind::Kernel {
                continue;
            }
            for (its, &figures) in row.uses.iter() {
                let transfers = Transfers {
                    key,
                    stack: its.stack,
                    size_class: its.size_class,
                };
                alike.entry(transfers).or_default().merge(figures);
            }
        }
        (alike, count)
    }

    /// Adds the time of the transfers that it is about.
    fn priced(
        &self,
        charge: Charge,
        mut evidence: Evidence,
        (transfers, commands): &(BTreeMap<Transfers, Figures>, u64),
    ) -> Evidence {
        let charged = charge.transfers.as_ref();
        let Some((its, alike)) = charged.and_then(|its| transfers.get_key_value(its)) else {
            return evidence;
        };
        let device_ns = match alike.left_out {
            0 => scaled(alike.device_ns, evidence.cases, alike.timed),
            _ => scaled(alike.weighted_ns, evidence.cases, alike.weights),
        };
        evidence.cost_ns = match charge.mistake {
            Mistake::PageableMemory => {
                let speed = self.commands.all[&its.key].device.bus_bytes_per_ns;
                let pinned_ns = evidence.bytes / u64::from(speed.max(1));
                let saved_ns = device_ns.saturating_sub(pinned_ns);
                let is_notable = saved_ns > pinned_ns / 2;
                if is_notable { saved_ns } else { 0 }
            }
            Mistake::SmallPieces => {
                let host_ns = scaled(alike.host_ns, evidence.cases, alike.count);
                let ours_ns = scaled(self.overhead.events_ns, evidence.cases, *commands);
                device_ns.max(host_ns.saturating_sub(ours_ns))
            }
            _ => sum([evidence.cost_ns, device_ns]),
        };
        evidence
    }

    fn too_few_groups(&self, summary: &Summary, stacks: &Stacks) -> Vec<Finding> {
        // Kernels that run side by side, for a tenth of their time, may fill a device together.
        let mut shared = summary.commands_by_place();
        shared.retain(|_, entries| {
            entries.retain(|its| its.kind == CommandKind::Kernel);
            let overlap_ns = sum(entries.iter().map(|its| its.overlap_ns));
            overlap_ns > sum(entries.iter().map(|its| its.total_ns)) / 10
        });
        let mut findings = Vec::new();
        for (&key, row) in &self.commands.all {
            if row.entry.kind != CommandKind::Kernel || shared.contains_key(&row.entry.place()) {
                continue;
            }
            for (launch, figures, costs) in row.costs() {
                let (groups, units) = (launch.work.groups(), row.device.compute_units);
                let is_long = costs.device_ns / costs.count.max(1) >= SHORTEST_KERNEL_NS;
                let is_narrow = launch.work.global[0] > 0 && groups <= u64::from(units / 2);
                if is_long && is_narrow && figures.is_known() {
                    findings.push(Finding {
                        cause: Mistake::TooFewGroups,
                        count: costs.count,
                        cost_ns: scaled(costs.device_ns, u64::from(units) - groups, units.into()),
                        location: self.locate(Place::of_command(key, launch.stack), stacks),
                        code: stacks.code(launch.stack),
                        groups: Some((groups, units)),
                        ..Finding::default()
                    });
                }
            }
        }
        findings
    }
}
