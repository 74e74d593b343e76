//! Runs the traces of a warp's work-items in step.
//!
//! Those whose next event comes first in the plan's order go on together, and the others wait. So they join again
//! behind each branch, as they do on a GPU.

use itertools::izip;

use super::requests::Requests;
use super::{BlockSample, Events, Sample};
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
    let mut stepped = vec![Tally::default(); plan.blocks.len()];
    let mut whole = stepped.clone();
    for warp in warps {
        let (mut own, mut passes) = (
            vec![0; plan.blocks.len() * warp.len()],
            vec![0; plan.blocks.len()],
        );
        let mut requests = Requests::new(plan, bytes, &mut sample.sites);
        each_step(events, warp, |event, lanes, positions| match event {
            Event::Block(block) => {
                requests.end_block();
                passes[block] += 1;
                lanes
                    .iter()
                    .for_each(|lane| own[block * warp.len() + lane] += 1);
            }
            Event::Site(site) => requests.add(site, lanes.len(), positions),
            Event::Call(_) => {}
        });
        requests.end_block();
        for (block, own) in own.chunks(warp.len()).enumerate() {
            stepped[block].add(own.iter().copied(), passes[block]);
            whole[block].add(warp.iter().map(|its| its.executions(block)), 0);
        }
    }
    let width = warps.iter().map(|warp| warp.len()).sum::<usize>() as f64 / warps.len() as f64;
    for (block, stepped, whole) in izip!(&mut sample.blocks, stepped, whole) {
        // A full trace misses the rounds that only a few work-items go on to. The counts show those, and nothing else.
        let [stepped, whole] = [stepped, whole].map(|its| its.sample(width));
        let worse = if stepped.executions > 0 && stepped.efficiency() <= whole.efficiency() {
            stepped
        } else {
            whole
        };
        block.executions += worse.executions;
        block.passes += worse.passes;
        block.fewest_passes += worse.fewest_passes;
    }
}

/// Of one block.
#[derive(Clone, Copy, Default)]
struct Tally {
    executions: u64,
    passes: u64,
    /// The executions of the work-item that has most.
    most: u64,
}

impl Tally {
    /// A warp, with the executions of each lane. It took at least as many passes as any of them.
    fn add(&mut self, lanes: impl Iterator<Item = u64> + Clone, passes: u64) {
        let most = lanes.clone().max().unwrap_or(0);
        self.executions += lanes.sum::<u64>();
        self.passes += passes.max(most);
        self.most = self.most.max(most);
    }

    fn sample(self, width: f64) -> BlockSample {
        let fewest_passes = ((self.executions as f64 / width).ceil() as u64).max(self.most);
        BlockSample {
            executions: self.executions,
            passes: self.passes,
            fewest_passes,
        }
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
