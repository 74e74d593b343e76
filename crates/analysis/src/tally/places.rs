//! Turns the numbers of calls and stacks into names.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::conclusions::Conclusions;
use super::figures::Tally;
use crate::catalog::Stacks;
use crate::evidence::{Place, Subject};
use crate::summary::{Blocks, Costs, Location, Memory, Site, StackEntry, add_counts};

const MAX_PEAK_BLOCKS: usize = 100;

impl Tally {
    pub(super) fn locate(&self, place: Place, stacks: &Stacks) -> Location {
        let name = match place.subject {
            Subject::Function(id) => self.calls.get(&id).map(|calls| &*calls.name),
            Subject::Command(key) => self.commands.all.get(&key).map(|its| its.about.shown()),
        };
        // A block may be older than the part of the run that is reported on.
        stacks.locate(name.unwrap_or("(an earlier call)"), place.stack)
    }

    pub(super) fn sites_and_stacks(&self, stacks: &Stacks) -> (Vec<Site>, Vec<StackEntry>) {
        let mut by_stack = FxHashMap::<_, Costs>::default();
        let mut add = |stack, name, costs| {
            let name = if stack == Stacks::OTHERS {
                StackEntry::OTHERS
            } else {
                name
            };
            if let Some(frames) = stacks.get(stack) {
                by_stack.entry((frames, name)).or_default().merge(costs);
            }
        };
        for calls in self.calls.values() {
            (calls.by_stack.iter()).for_each(|(&stack, &costs)| add(stack, &*calls.name, costs));
        }
        for commands in self.commands.all.values() {
            for (key, figures) in commands.uses.iter().filter(|(key, _)| key.stack != 0) {
                add(
                    key.stack,
                    commands.about.shown(),
                    commands.costs_of(key, figures),
                );
            }
        }
        let mut by_site = FxHashMap::<_, Costs>::default();
        for (&(frames, name), &costs) in &by_stack {
            let name = if name == StackEntry::OTHERS {
                Site::OTHERS
            } else {
                name
            };
            by_site
                .entry((frames.first(), name))
                .or_default()
                .merge(costs);
        }
        let sites = by_site.into_iter().map(|((site, name), costs)| Site {
            location: Location::new(name, site.map(|&index| stacks.frame(index))),
            costs,
        });

        // Only the stacks that will be kept get their frames.
        let mut all = Vec::from_iter(by_stack);
        all.sort_unstable_by_key(|&(key, costs)| (Reverse(costs.total_ns()), key));
        let entries = all.into_iter().enumerate().map(|(rank, (key, costs))| {
            let (frames, name) = match rank {
                ..StackEntry::KEPT => key,
                _ => (&[][..], StackEntry::OTHERS),
            };
            StackEntry {
                frames: frames.iter().map(|&at| stacks.frame(at).clone()).collect(),
                name: name.into(),
                costs,
            }
        });
        (Site::added_up(sites), StackEntry::added_up(entries))
    }

    pub(super) fn memory(&self, conclusions: &Conclusions<'_>) -> Memory {
        let (peak, stacks) = (conclusions.peak, &conclusions.catalog.stacks);
        let mut largest = Vec::from_iter(peak.blocks());
        if largest.len() > MAX_PEAK_BLOCKS {
            largest.select_nth_unstable_by_key(MAX_PEAK_BLOCKS, |&(place, bytes, count)| {
                (Reverse(bytes.saturating_mul(count)), place, bytes)
            });
            largest.truncate(MAX_PEAK_BLOCKS);
        }
        let mut counts = BTreeMap::new();
        let located = (largest.into_iter())
            .map(|(place, bytes, count)| ((self.locate(place, stacks), bytes), count));
        add_counts(&mut counts, located);
        let mut blocks: Vec<_> = counts
            .into_iter()
            .map(|((location, bytes), count)| Blocks {
                count,
                bytes,
                location,
            })
            .collect();
        blocks.sort_by_key(|blocks| Reverse(blocks.count.saturating_mul(blocks.bytes)));
        Memory {
            peak_bytes: peak.highest,
            blocks,
            over_time: match conclusions.has_time_axis && peak.highest > 0 {
                true => peak.series(conclusions.ended_ns),
                false => Default::default(),
            },
        }
    }
}
