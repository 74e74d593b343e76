//! `too-few-groups` and `tiny-groups`: launches whose size does not suit the device. What that costs is a guess.

use itertools::Itertools;
use record::{CommandKind, WorkSize};

use super::{Conclusions, Tally};
use crate::evidence::Place;
use crate::scaled;
use crate::summary::{Finding, Mistake, Shape, Summary, sum};

/// A shorter kernel is mostly its launch, however many groups it has.
const SHORTEST_KERNEL_NS: u64 = 50_000;
/// A CPU's driver runs about so many work-items in step.
const CPU_WIDTH: u64 = 8;
/// On a CPU, a group that takes longer hides what it costs to start one.
const LONGEST_TINY_GROUP_NS: u64 = 200;
/// With fewer for each compute unit, tiny groups may be the only way to use them all.
const PLENTY_OF_GROUPS: u64 = 128;

/// So many are named besides the most expensive.
const FURTHER_SITES: usize = 8;

/// What a kernel's launches run on.
struct Device {
    units: u64,
    /// How many work-items a GPU runs in step.
    width: Option<u64>,
}

impl Tally {
    pub(super) fn misfitting_groups(
        &self,
        all: &Conclusions<'_>,
        summary: &Summary,
    ) -> Vec<Finding> {
        // Kernels that run side by side, for a tenth of their time, may fill a device together.
        let mut shared = summary.commands_by_place();
        shared.retain(|_, entries| {
            entries.retain(|its| its.kind == CommandKind::Kernel);
            let overlap_ns = sum(entries.iter().map(|its| its.overlap_ns));
            overlap_ns > sum(entries.iter().map(|its| its.total_ns)) / 10
        });
        let (stacks, mut findings) = (&all.catalog.stacks, Vec::new());
        for (&key, row) in self
            .commands
            .all
            .iter()
            .filter(|(_, row)| row.entry.kind == CommandKind::Kernel)
        {
            let device = Device {
                units: row.device.compute_units.into(),
                width: all.catalog.widths.get(&key).map(|&width| width.into()),
            };
            for (launch, figures, costs) in row
                .costs()
                .filter(|(its, figures, _)| its.work.global[0] > 0 && figures.is_known())
            {
                // A driver may compile for each local size, inside the first launch that has it.
                let usual_ns = match (costs.count, device.width) {
                    (1, Some(_)) => costs.device_ns,
                    (count, _) => {
                        costs.device_ns.saturating_sub(figures.longest_ns)
                            / count.saturating_sub(1).max(1)
                    }
                };
                let too_few = || {
                    device
                        .too_few(launch.work)
                        .filter(|_| !shared.contains_key(&row.entry.place()))
                };
                // From OpenCL C 2.0 on, the last group may be smaller than the others.
                let must_divide = !row.options.contains("-cl-std=CL2");
                let misfit = device
                    .tiny(launch.work, usual_ns, must_divide)
                    .or_else(too_few);
                if let Some((cause, times_faster)) =
                    misfit.filter(|_| usual_ns >= SHORTEST_KERNEL_NS)
                {
                    let total_ns = usual_ns.saturating_mul(costs.count);
                    let groups = (launch.work.groups(), row.device.compute_units);
                    findings.push(Finding {
                        cause,
                        count: costs.count,
                        cost_ns: total_ns - scaled(total_ns, times_faster.1, times_faster.0),
                        location: self.locate(Place::of_command(key, launch.stack), stacks),
                        path: stacks.path(launch.stack),
                        groups: (cause == Mistake::TooFewGroups).then_some(groups),
                        detail: Shape::new(launch.work, 0, 0).describe(),
                        ..Finding::default()
                    });
                }
            }
        }
        findings.sort_by_key(|its| (std::cmp::Reverse(its.cost_ns), its.detail.clone()));
        by_kernel(findings)
    }
}

/// Joins the sites of one kernel, under the first.
fn by_kernel(findings: Vec<Finding>) -> Vec<Finding> {
    let all = findings
        .into_iter()
        .into_grouping_map_by(|its| (its.cause, its.location.name.clone()));
    let joined = all.reduce(|mut first, _, next| {
        first.merge(&next);
        let is_new = next.location != first.location && !first.also.contains(&next.location);
        first
            .also
            .extend((is_new && first.also.len() < FURTHER_SITES).then_some(next.location));
        first
    });
    joined.into_values().collect()
}

/// Each gives the mistake, and how many times as fast a fix might be, as a fraction.
impl Device {
    /// On a GPU the time is mostly that of one work-item, which further groups do not shorten.
    fn too_few(&self, work: WorkSize) -> Option<(Mistake, (u64, u64))> {
        let groups = work.groups();
        let times_faster = if self.width.is_some() {
            (3, 2)
        } else {
            (self.units, groups)
        };
        (groups <= self.units / 2).then_some((Mistake::TooFewGroups, times_faster))
    }

    fn tiny(
        &self,
        work: WorkSize,
        usual_ns: u64,
        must_divide: bool,
    ) -> Option<(Mistake, (u64, u64))> {
        let volume = |sizes: [u64; 3]| {
            sizes
                .map(|size| size.max(1))
                .into_iter()
                .fold(1, u64::saturating_mul)
        };
        let largest_divisor = |size: u64| {
            (1..=size.min(256))
                .rfind(|&divisor| size.is_multiple_of(divisor))
                .unwrap_or(1)
        };
        let (mistake, items) = match work.local[0] {
            0 if must_divide => (
                Mistake::IndivisibleSize,
                volume(work.global.map(largest_divisor)),
            ),
            0 => return None,
            _ => (Mistake::TinyGroups, volume(work.local)),
        };
        let (width, groups) = (self.width.unwrap_or(CPU_WIDTH), volume(work.global) / items);
        let is_felt =
            self.width.is_some() || scaled(usual_ns, self.units, groups) <= LONGEST_TINY_GROUP_NS;
        let is_tiny = items <= width / 4 && groups >= PLENTY_OF_GROUPS * self.units.max(1);
        (is_tiny && is_felt).then_some((mistake, (width / 2, items)))
    }
}
