//! Runs the traces of a warp's work-items in step.
//!
//! Those whose next event comes first in the plan's order go on together, and the others wait. So they join again
//! behind each branch, as they do on a GPU.

use super::requests::Requests;
use super::{Events, Sample};
use crate::layout::Trace;
use crate::plan::{Event, Plan};

/// `warps` are those between which work could be moved.
pub fn run(
    plan: &Plan,
    events: &Events,
    warps: &[&[Trace<'_>]],
    bytes: &[u64],
    sample: &mut Sample,
) {
    // Of each block: its executions, and the most by one work-item.
    let mut totals = vec![(0, 0); plan.blocks.len()];
    for warp in warps {
        let mut own = vec![0_u64; plan.blocks.len() * warp.len()];
        let mut requests = Requests::new(plan, bytes, &mut sample.sites);
        each_step(events, warp, |event, lanes, positions| match event {
            Event::Block(block) => {
                requests.end_block();
                sample.blocks[block].passes += 1;
                lanes
                    .iter()
                    .for_each(|lane| own[block * warp.len() + lane] += 1);
            }
            Event::Site(site) => requests.add(site, lanes.len(), positions),
            Event::Call(_) => {}
        });
        requests.end_block();
        for ((all, most), own) in totals.iter_mut().zip(own.chunks(warp.len())) {
            *all += own.iter().sum::<u64>();
            *most = own.iter().copied().fold(*most, u64::max);
        }
    }
    let items: usize = warps.iter().map(|warp| warp.len()).sum();
    for (block, (all, most)) in sample.blocks.iter_mut().zip(totals) {
        block.executions += all;
        block.fewest_passes += (all * warps.len() as u64).div_ceil(items as u64).max(most);
    }
}

/// Gives `step` each event, with the lanes that take part and the positions that they access.
fn each_step(
    events: &Events,
    warp: &[Trace<'_>],
    mut step: impl FnMut(Event, &[usize], &mut [u64]),
) {
    let (mut cursors, mut lanes, mut positions) = (vec![0; warp.len()], Vec::new(), Vec::new());
    loop {
        let mut first: Option<(usize, Event)> = None;
        for (lane, (trace, &cursor)) in warp.iter().zip(&cursors).enumerate() {
            let next = trace.step(cursor);
            let Some(((rank, event), position)) =
                next.and_then(|(code, at)| Some((events.get(code)?, at)))
            else {
                // What that work-item did from here on is not known.
                match trace.is_cut {
                    true => return,
                    false => continue,
                }
            };
            if first.is_none_or(|its| rank < its.0) {
                first = Some((rank, event));
                lanes.clear();
                positions.clear();
            }
            if first.is_some_and(|its| rank == its.0) {
                lanes.push(lane);
                positions.extend(position);
            }
        }
        let Some((_, event)) = first else {
            return;
        };
        lanes.iter().for_each(|&lane| cursors[lane] += 1);
        step(event, &lanes, &mut positions);
    }
}
