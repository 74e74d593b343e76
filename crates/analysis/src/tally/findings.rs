//! Weighs the evidence. A false finding is worse than none.

use std::collections::BTreeMap;

use record::CommandKind;

use super::commands::{Commands, scaled};
use super::conclusions::Conclusions;
use super::figures::Tally;
use super::uses::Figures;
use crate::catalog::Stacks;
use crate::evidence::{Charge, Evidence, Key, Place, Subject, Transfers};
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
    pub(super) fn findings(
        &self,
        conclusions: &Conclusions<'_>,
        summary: &Summary,
    ) -> Vec<Finding> {
        let mut by_site = BTreeMap::<_, (Evidence, u32)>::new();
        let (stacks, transfers) = (&conclusions.catalog.stacks, self.transfers());
        let charges = (conclusions.activity.ledger.0.iter())
            .chain(&conclusions.object_evidence.0)
            .filter(|(its, _)| !conclusions.has_lost_records || its.mistake.survives_loss());
        for (&charge, &evidence) in charges {
            let (all, _) = by_site
                .entry((charge.mistake, self.locate(charge.place, stacks)))
                .or_insert((Evidence::default(), charge.place.stack));
            all.merge(self.priced(charge, evidence, &transfers));
        }
        let wall_ns = summary.overview.untraced_ns();
        let launching = summary
            .breakdown
            .iter()
            .map(|device| sum([device.queued_ns, device.other_calls_ns]));
        let launching_ns = launching.max().unwrap_or(0);
        let own_code_ns = summary
            .breakdown
            .iter()
            .map(|device| device.own_code_ns)
            .min();
        let proven = by_site
            .into_iter()
            .filter_map(|((cause, location), (evidence, stack))| {
                let cost_ns = match cause {
                    Mistake::StarvedDevice => Some(
                        evidence
                            .cost_ns
                            .saturating_sub(conclusions.activity.corrected_ns)
                            .min(own_code_ns?),
                    )
                    .filter(|&ns| ns >= wall_ns / 100 * STARVED_PERCENT)?,
                    // The breakdown has allowed for the events that make each round trip longer.
                    Mistake::WaitAfterEach | Mistake::WaitForEachResult
                        if self.overhead.events_ns > 0 =>
                    {
                        evidence.cost_ns.min(launching_ns)
                    }
                    _ => evidence.cost_ns,
                };
                (evidence.cases >= least_cases(cause)).then(|| Finding {
                    cause,
                    count: evidence.count,
                    cost_ns,
                    location,
                    code: stacks.code(stack),
                    bytes: evidence.bytes,
                    ..Finding::default()
                })
            });
        let shared = devices_with_overlap(summary);
        let alone = self
            .commands
            .all
            .iter()
            .filter(|(_, its)| !shared.contains(&(&its.about.device, its.about.sub_device)));
        // The records that show an overlap may be among the lost ones.
        let alone = alone.filter(|_| !conclusions.has_lost_records);
        let small_launches =
            alone.flat_map(|(&key, commands)| self.too_few_groups(key, commands, stacks));
        let mut findings = Finding::added_up(proven.chain(small_launches), wall_ns);
        // Threads can waste more time together than the run has.
        findings
            .iter_mut()
            .for_each(|finding| finding.cost_ns = finding.cost_ns.min(wall_ns));
        findings
    }

    /// The figures of the transfers that cost about the same, and the number of all commands.
    fn transfers(&self) -> (BTreeMap<Transfers, Figures>, u64) {
        let (mut alike, mut count) = (BTreeMap::<_, Figures>::new(), 0);
        for (&key, commands) in &self.commands.all {
            for (its, &figures) in commands.uses.iter() {
                count += figures.count;
                if commands.about.kind != CommandKind::Kernel {
                    let transfers = Transfers {
                        key,
                        stack: its.stack,
                        size_class: its.size_class,
                    };
                    alike.entry(transfers).or_default().merge(figures);
                }
            }
        }
        (alike, count)
    }

    /// Adds the time of the transfers that it is about.
    fn priced(
        &self,
        charge: Charge,
        evidence: Evidence,
        (transfers, commands): &(BTreeMap<Transfers, Figures>, u64),
    ) -> Evidence {
        let alike = charge
            .transfers
            .and_then(|its| transfers.get(&its).copied());
        let alike = alike.unwrap_or_default();
        let device_ns = match alike.left_out {
            0 => scaled(alike.device_ns, evidence.cases, alike.timed),
            _ => scaled(alike.weighted_ns, evidence.cases, alike.weights),
        };
        let cost_ns = match charge.mistake {
            Mistake::PageableMemory => {
                let commands = charge
                    .transfers
                    .and_then(|its| self.commands.all.get(&its.key));
                let speed = commands.map_or(0, |commands| commands.about.bus_bytes_per_ns);
                let pinned_ns = evidence.bytes / u64::from(speed.max(1));
                device_ns
                    .checked_sub(pinned_ns)
                    .filter(|&saved| saved > pinned_ns / 2)
                    .unwrap_or(0)
            }
            Mistake::SmallPieces => {
                let ours_ns = scaled(self.overhead.events_ns, evidence.cases, *commands);
                device_ns
                    .max(scaled(alike.host_ns, evidence.cases, alike.count).saturating_sub(ours_ns))
            }
            _ => sum([evidence.cost_ns, device_ns]),
        };
        Evidence {
            cost_ns,
            ..evidence
        }
    }

    fn too_few_groups(
        &self,
        key: Key,
        commands: &Commands,
        stacks: &Stacks,
    ) -> impl Iterator<Item = Finding> {
        let units = commands.about.compute_units;
        let is_kernel = commands.about.kind == CommandKind::Kernel;
        commands.uses.iter().filter_map(move |(launch, figures)| {
            let (groups, costs) = (launch.work.groups(), commands.costs_of(launch, figures));
            let is_long = costs.device_ns / costs.count.max(1) >= SHORTEST_KERNEL_NS;
            (is_kernel
                && is_long
                && figures.is_known()
                && launch.work.global[0] > 0
                && groups <= u64::from(units / 2))
            .then(|| Finding {
                cause: Mistake::TooFewGroups,
                count: costs.count,
                cost_ns: scaled(costs.device_ns, u64::from(units) - groups, units.into()),
                location: self.locate(
                    Place {
                        subject: Subject::Command(key),
                        stack: launch.stack,
                    },
                    stacks,
                ),
                code: stacks.code(launch.stack),
                groups: Some((groups, units)),
                ..Finding::default()
            })
        })
    }
}

/// Kernels that run side by side, for a tenth of their time, may fill a device together.
fn devices_with_overlap(summary: &Summary) -> Vec<(&String, Option<u32>)> {
    let mut devices = BTreeMap::<_, (u64, u64)>::new();
    for entry in summary
        .device
        .iter()
        .filter(|entry| entry.kind == CommandKind::Kernel)
    {
        let (total, overlap) = devices
            .entry((&entry.device, entry.sub_device))
            .or_default();
        (*total, *overlap) = (
            sum([*total, entry.total_ns]),
            sum([*overlap, entry.overlap_ns]),
        );
    }
    devices.retain(|_, (total, overlap)| *overlap > *total / 10);
    devices.into_keys().collect()
}
