//! Turns the numbers of calls and stacks into names.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Conclusions, Tally};
use crate::catalog::Stacks;
use crate::evidence::{Place, Subject};
use crate::limits;
use crate::questions::Peak;
use crate::summary::{Blocks, Costs, Location, Memory, Site, StackEntry, added_up};

const MAX_PEAK_BLOCKS: usize = 100;
const OTHER_STACKS: (&[u32], &str) = (&[], StackEntry::OTHERS);

impl Tally {
    pub(super) fn locate(&self, place: Place, stacks: &Stacks) -> Location {
        let name = match place.subject {
            Subject::Function(id) => self.calls.get(&id).map(|calls| &*calls.entry.name),
            Subject::Command(key) => self.commands.all.get(&key).map(|its| its.entry.shown()),
        };
        let name = name.or_else(|| self.outside.name_of(place.subject));
        // A block may be older than the part of the run that is reported on.
        stacks.locate(name.unwrap_or("(an earlier call)"), place.stack)
    }

    pub(super) fn sites_and_stacks(&self, stacks: &Stacks) -> (Vec<Site>, Vec<StackEntry>) {
        let calls = self.calls.values().flat_map(|calls| {
            let all = calls.by_stack.iter();
            all.map(|(&stack, &costs)| (stack, &*calls.entry.name, costs))
        });
        let commands = self.commands.all.values().flat_map(|row| {
            row.costs()
                .map(|(its, _, costs)| (its.stack, row.entry.shown(), costs))
        });
        let mut by_stack = FxHashMap::<_, Costs>::default();
        for (stack, name, costs) in calls.chain(commands).filter(|its| its.0 != 0) {
            let key = match stacks.get(stack) {
                _ if stack == Stacks::OTHERS => OTHER_STACKS,
                Some(frames) => (frames, name),
                None => continue,
            };
            by_stack.entry(key).or_default().merge(costs);
        }
        let mut all = Vec::from_iter(by_stack);
        all.sort_unstable_by_key(|&(key, costs)| (Reverse(costs.total_ns()), key));

        let sites = all.iter().map(|&((frames, name), costs)| {
            let location = match name {
                StackEntry::OTHERS => Location::new(Site::OTHERS, None),
                _ => Location::new(name, frames.first().map(|&at| stacks.frame(at))),
            };
            Site { location, costs }
        });
        let entries = all.iter().enumerate().map(|(rank, &(key, costs))| {
            // Only the stacks that will be kept get their frames.
            let (frames, name) = match rank {
                ..limits::STACKS => key,
                _ => OTHER_STACKS,
            };
            StackEntry {
                frames: frames.iter().map(|&at| stacks.frame(at).clone()).collect(),
                name: name.into(),
                costs,
            }
        });
        (Site::added_up(sites), StackEntry::added_up(entries))
    }

    pub(super) fn memory(&self, peak: &Peak, conclusions: &Conclusions<'_>) -> Memory {
        let stacks = &conclusions.catalog.stacks;
        let order = |&(place, bytes, count): &(_, u64, _)| {
            (Reverse(bytes.saturating_mul(count)), place, bytes)
        };
        let largest = peak.blocks().k_smallest_by_key(MAX_PEAK_BLOCKS, order);
        let located = largest.map(|(place, bytes, count)| Blocks {
            count,
            bytes,
            location: self.locate(place, stacks),
        });
        let key = |its: &Blocks| (its.location.clone(), its.bytes);
        let mut blocks = added_up(located, key, |all, more| all.count += more.count);
        blocks.sort_by_key(|blocks| Reverse(blocks.count.saturating_mul(blocks.bytes)));
        let has_series = conclusions.has_time_axis && peak.highest > 0;
        let over_time = has_series.then(|| peak.series(conclusions.ended_ns));
        Memory {
            peak_bytes: peak.highest,
            blocks,
            over_time: over_time.unwrap_or_default(),
        }
    }
}
