//! Turns the numbers of calls and stacks into names.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use record::Stack;

use super::conclusions::Conclusions;
use super::figures::Tally;
use crate::evidence::{Place, Subject};
use crate::summary::{Blocks, Costs, Location, Memory, Site, StackEntry, add_counts};

impl Tally {
    pub(super) fn locate(&self, place: Place) -> Location {
        let name = match place.subject {
            Subject::Function(id) => self.calls.get(&id).map(|calls| &*calls.name),
            Subject::Command(key) => self
                .commands
                .get(&key)
                .map(|commands| commands.about.shown()),
        };
        // A block may be older than the part of the run that is reported on.
        Location::new(
            name.unwrap_or("(an earlier call)"),
            self.stacks.get(&place.stack).and_then(Stack::site),
        )
    }

    pub(super) fn sites_and_stacks(&self) -> (Vec<Site>, Vec<StackEntry>) {
        let of_calls = self.calls.values().flat_map(|calls| {
            calls
                .by_stack
                .iter()
                .map(|(&stack, &costs)| (stack, &*calls.name, costs))
        });
        let of_commands = self.commands.values().flat_map(|commands| {
            let uses = commands.uses.all.iter();
            uses.map(|(key, figures)| {
                (
                    key.stack,
                    commands.about.shown(),
                    commands.costs_of(key, figures),
                )
            })
        });
        let all: Vec<(&Stack, &str, Costs)> = of_calls
            .chain(of_commands)
            .filter_map(|(stack, name, costs)| Some((self.stacks.get(&stack)?, name, costs)))
            .collect();
        let sites = all.iter().map(|&(stack, name, costs)| Site {
            location: Location::new(name, stack.site()),
            costs,
        });
        let stacks = all.iter().map(|&(stack, name, costs)| StackEntry {
            frames: stack.frames.iter().skip(stack.site).cloned().collect(),
            name: name.into(),
            costs,
        });
        (Site::added_up(sites), StackEntry::added_up(stacks))
    }

    pub(super) fn memory(&self, conclusions: &Conclusions) -> Memory {
        let mut counts = BTreeMap::new();
        let located = conclusions
            .peak_blocks
            .iter()
            .map(|&(place, bytes, count)| ((self.locate(place), bytes), count));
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
        let has_series = conclusions.has_time_axis && conclusions.peak_bytes > 0;
        Memory {
            peak_bytes: conclusions.peak_bytes,
            blocks,
            over_time: if has_series {
                conclusions.memory_over_time.clone()
            } else {
                Default::default()
            },
        }
    }
}
