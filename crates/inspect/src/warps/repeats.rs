//! Addresses that come again: in one work-item's writes, and in one group's atomics.

use std::collections::HashSet;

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

pub fn count(plan: &Plan, events: &Events, group: &[Trace<'_>], sites: &mut [SiteSample]) {
    let mut addresses = HashSet::new();
    for trace in group {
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
                sites[index].addresses += u64::from(addresses.insert((index, position)));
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
