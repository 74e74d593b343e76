//! What one request of a warp takes: sectors of global memory, or passes through the banks of local memory.

use std::ops::Range;

use itertools::Itertools;

use super::{Pieces, SiteSample};
use crate::clang::Space;
use crate::plan::Plan;

const SECTOR: u64 = 32;
const BANKS: u64 = 32;
const WORD: u64 = 4;

/// Those of one warp.
pub struct Requests<'a> {
    plan: &'a Plan,
    bytes: &'a [u64],
    sites: &'a mut [SiteSample],
    /// The accesses to global memory since the block began, each with its site.
    in_block: Vec<(usize, Range<u64>)>,
}

impl<'a> Requests<'a> {
    pub fn new(plan: &'a Plan, bytes: &'a [u64], sites: &'a mut [SiteSample]) -> Self {
        Self {
            plan,
            bytes,
            sites,
            in_block: Vec::new(),
        }
    }

    /// Work-items that left their object have no position.
    pub fn add(&mut self, site: usize, lanes: usize, positions: &mut [u64]) {
        let (bytes, sample) = (self.bytes[site].max(1), &mut self.sites[site]);
        positions.sort_unstable();
        let accesses = positions.iter().map(|&start| start..start + bytes);
        sample.executions += lanes as u64;
        sample.requests += 1;
        match self.plan.sites[site].space {
            Space::Global => {
                sample.pieces += sectors(accesses.clone());
                sample.pieces_in_a_row += (positions.len() as u64 * bytes).div_ceil(SECTOR);
                self.in_block.extend(accesses.map(|its| (site, its)));
            }
            Space::Local => {
                let mut banks = [0_u64; BANKS as usize];
                units(accesses, WORD)
                    .flatten()
                    .for_each(|word| banks[(word % BANKS) as usize] += 1);
                let (words, taken) = (
                    banks.iter().sum::<u64>(),
                    banks.into_iter().max().unwrap_or(0),
                );
                sample.pieces += Pieces {
                    taken,
                    fewest: words.div_ceil(BANKS),
                };
                sample.words += words;
                sample.banks += banks.iter().filter(|&&words| words > 0).count() as u64;
            }
            _ => {}
        }
    }

    pub fn end_block(&mut self) {
        let kind = |site: usize| {
            (
                self.plan.sites[site].objects.first(),
                self.plan.sites[site].access,
            )
        };
        self.in_block
            .sort_unstable_by_key(|(site, access)| (kind(*site), access.start));
        for alike in self
            .in_block
            .chunk_by(|one, other| kind(one.0) == kind(other.0))
        {
            let pieces = sectors(alike.iter().map(|its| its.1.clone()));
            for site in alike
                .iter()
                .map(|its| its.0)
                .dedup()
                .sorted_unstable()
                .dedup()
            {
                self.sites[site].shared_pieces += pieces;
            }
        }
        self.in_block.clear();
    }
}

/// The accesses come in the order of their starts.
fn sectors(accesses: impl Iterator<Item = Range<u64>> + Clone) -> Pieces {
    let count = |size| {
        units(accesses.clone(), size)
            .map(|its| its.end - its.start)
            .sum::<u64>()
    };
    Pieces {
        taken: count(SECTOR),
        fewest: count(1).div_ceil(SECTOR),
    }
}

/// The numbers of the units of `size` bytes that they touch, each once.
fn units(
    accesses: impl Iterator<Item = Range<u64>>,
    size: u64,
) -> impl Iterator<Item = Range<u64>> {
    accesses.scan(0, move |next, access| {
        let start = (access.start / size).max(*next);
        *next = access.end.div_ceil(size).max(start);
        Some(start..*next)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sectors_depend_on_the_stride_and_the_alignment() {
        for (start, stride, taken, fewest) in [
            (0, 4, 4, 4),
            (4, 4, 5, 4),
            (0, 8, 8, 4),
            (0, 4096, 32, 4),
            (0, 0, 1, 1),
        ] {
            let accesses = (0..32)
                .map(|lane| start + lane * stride)
                .map(|at| at..at + 4);
            assert_eq!(
                sectors(accesses),
                Pieces { taken, fewest },
                "{start} {stride}"
            );
        }
    }
}
