//! Neighbouring work-items take different ways, so a warp goes through code with most of its lanes idle.
//!
//! Only that counts which another order of the work would cure. What one work-item does for its group is no waste.

use std::collections::BTreeMap;

use super::{Suspect, mean};
use crate::clang::Place;
use crate::measured::Measured;

/// Of the kernel's instructions.
const LEAST_SHARE: f64 = 0.25;

#[derive(Default)]
struct Branch {
    cycles: f64,
    /// The block behind it that wastes most, and how much.
    worst: (f64, usize),
}

pub(super) fn suspects(measured: &Measured<'_>) -> Vec<Suspect> {
    let mut branches: BTreeMap<Place, Branch> = BTreeMap::new();
    for block in 0..measured.plan.blocks.len() {
        let cycles = measured.cycles_of_block(block) * (1.0 - efficiency(measured, block));
        if let Some(place) = cause(measured, block).filter(|_| cycles > 0.0) {
            let branch = branches.entry(place).or_default();
            branch.cycles += cycles;
            if cycles > branch.worst.0 {
                branch.worst = (cycles, block);
            }
        }
    }
    let all_cycles = measured.cycles()[0];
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

/// 1 where the passes through a block could not be fewer.
fn efficiency(measured: &Measured<'_>, block: usize) -> f64 {
    match measured.sample.blocks[block] {
        sample if sample.passes == 0 => 1.0,
        sample => (sample.fewest_passes as f64 / sample.passes as f64).min(1.0),
    }
}

/// The innermost statement around a block at which the warps got clearly emptier.
fn cause(measured: &Measured<'_>, mut block: usize) -> Option<Place> {
    loop {
        let (parent, branch) = (
            measured.plan.blocks[block].parent?,
            measured.plan.blocks[block].branch,
        );
        if branch.is_some() && efficiency(measured, parent) > 1.25 * efficiency(measured, block) {
            return branch;
        }
        block = parent;
    }
}
