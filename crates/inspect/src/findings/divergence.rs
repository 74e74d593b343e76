//! Neighbouring work-items take different ways, so a warp goes through code with most of its lanes idle.
//!
//! Only that counts which another order of the work would cure. What one work-item does for its group is no waste.

use std::collections::BTreeMap;

use super::{Suspect, mean};
use crate::clang::{Place, Space};
use crate::measured::Measured;

/// Of the kernel's instructions, with those for local memory.
const LEAST_SHARE: f64 = 0.2;

#[derive(Default)]
struct Branch {
    cycles: f64,
    /// The block behind it that wastes most, and how much.
    worst: (f64, usize),
}

pub(super) fn suspects(measured: &Measured<'_>) -> Vec<Suspect> {
    let mut branches: BTreeMap<Place, Branch> = BTreeMap::new();
    let mut own_cycles = Vec::from_iter(
        (0..measured.plan.blocks.len()).map(|block| measured.cycles_of_block(block)),
    );
    // A pass through local memory costs the same, however few lanes take part.
    for site in measured
        .plan
        .sites
        .iter()
        .filter(|its| its.space == Space::Local)
    {
        own_cycles[site.block] += measured.passes(site.block) * site.access.directions();
    }
    for (block, cycles) in own_cycles.iter().enumerate() {
        let cycles = cycles * (1.0 - measured.sample.blocks[block].efficiency());
        if let Some(place) = cause(measured, block).filter(|_| cycles > 0.0) {
            let branch = branches.entry(place).or_default();
            branch.cycles += cycles;
            if cycles > branch.worst.0 {
                branch.worst = (cycles, block);
            }
        }
    }
    let all_cycles: f64 = own_cycles.iter().sum();
    let suspect = |(place, Branch { cycles, worst }): (Place, Branch)| {
        let sample = measured.sample.blocks[worst.1];
        (cycles >= all_cycles * LEAST_SHARE).then(|| Suspect {
            place,
            cycles,
            evidence: format!(
                "Neighbouring work-items go different ways here. A warp runs the code that follows with {} of its {} work-items on average, \
                 and that wastes about {:.0}% of the kernel's instructions.",
                mean(sample.executions, sample.passes),
                measured.width,
                cycles / all_cycles * 100.0,
            ),
            fix: "Let neighbours take the same way and about as many rounds: give the work to consecutive ids, or sort or compact it first.",
        })
    };
    branches.into_iter().filter_map(suspect).collect()
}

/// The innermost statement around a block at which the warps got clearly emptier.
fn cause(measured: &Measured<'_>, mut block: usize) -> Option<Place> {
    loop {
        let (parent, branch) = (
            measured.plan.blocks[block].parent?,
            measured.plan.blocks[block].branch,
        );
        if branch.is_some()
            && measured.sample.blocks[parent].efficiency()
                > 1.25 * measured.sample.blocks[block].efficiency()
        {
            return branch;
        }
        block = parent;
    }
}
