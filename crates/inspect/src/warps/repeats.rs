//! Addresses that come again: in one work-item's writes, and in one group's atomics.

use std::collections::HashMap;

use super::{Events, SiteSample};
use crate::clang::Space;
use crate::layout::Trace;
use crate::plan::{Event, Means, Plan};

/// A work-item's last write at a site.
struct Written {
    site: usize,
    position: u64,
    is_read: bool,
}

pub fn count(plan: &Plan, events: &Events, groups: &[Vec<Trace<'_>>], sites: &mut [SiteSample]) {
    // The last group that had each.
    let mut addresses = HashMap::new();
    for (group, trace) in groups
        .iter()
        .enumerate()
        .flat_map(|(group, its)| its.iter().map(move |trace| (group, trace)))
    {
        let mut written: Vec<Written> = Vec::new();
        for (code, position) in (0..).map_while(|index| trace.step(index)) {
            let (index, position) = match (events.get(code), position) {
                // Behind a barrier, another work-item may need the value.
                (Some((_, Event::Block(block))), _) if plan.blocks[block].has_barrier => {
                    written.clear();
                    continue;
                }
                (Some((_, Event::Site(index))), Some(position))
                    if plan.sites[index].space == Space::Global =>
                {
                    (index, position)
                }
                _ => continue,
            };
            let site = &plan.sites[index];
            if site.means == Means::Atomic {
                let last = addresses.insert((index, position), group);
                sites[index].addresses += u64::from(last.is_none());
                sites[index].addresses_of_groups += u64::from(last != Some(group));
                continue;
            }
            if site.access.reads() {
                written
                    .iter_mut()
                    .for_each(|its| its.is_read |= its.position == position);
            }
            if site.access.writes() {
                let last = written
                    .iter()
                    .position(|its| its.site == index)
                    .map(|at| written.swap_remove(at));
                sites[index].rewrites +=
                    u64::from(last.is_some_and(|its| its.is_read && its.position == position));
                written.push(Written {
                    site: index,
                    position,
                    is_read: false,
                });
            }
        }
    }
}
