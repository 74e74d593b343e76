//! What a GPU would make of the sampled work-items, whichever device has run them.

mod lockstep;
mod repeats;
mod requests;

use std::ops::AddAssign;

use crate::layout::Trace;
use crate::plan::{Event, Plan};

/// Of each block and each site. One that no sampled work-item has reached has only zeros.
pub struct Sample {
    pub blocks: Vec<BlockSample>,
    pub sites: Vec<SiteSample>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BlockSample {
    pub executions: u64,
    /// How often a warp went through it, and how seldom that could be if like work-items were neighbours.
    pub passes: u64,
    pub fewest_passes: u64,
}

impl BlockSample {
    /// 1 where the passes could not be fewer.
    pub fn efficiency(self) -> f64 {
        match self.passes {
            0 => 1.0,
            passes => (self.fewest_passes as f64 / passes as f64).min(1.0),
        }
    }
}

/// Sums over all requests. A *piece* is a sector of global memory, or a pass through the banks of local memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SiteSample {
    pub executions: u64,
    pub requests: u64,
    pub pieces: Pieces,
    /// If each work-item had an element of its own, and they lay side by side.
    pub pieces_in_a_row: u64,
    /// Those of the request together with the others of its block that go to the same object.
    pub shared_pieces: Pieces,
    /// Words of local memory, and the banks that they were in.
    pub words: u64,
    pub banks: u64,
    /// Writes to where the work-item had written last time, and has read since.
    pub rewrites: u64,
    /// How many different addresses each group gave to an atomic, and how many all of them did.
    pub addresses_of_groups: u64,
    pub addresses: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pieces {
    pub taken: u64,
    pub fewest: u64,
}

impl AddAssign for Pieces {
    fn add_assign(&mut self, more: Self) {
        (self.taken, self.fewest) = (self.taken + more.taken, self.fewest + more.fewest);
    }
}

impl Pieces {
    pub fn ratio(self) -> f64 {
        self.taken as f64 / self.fewest.max(1) as f64
    }
}

/// For each event's code: its place in the plan's order, and the event.
struct Events(Vec<Option<(usize, Event)>>);

impl Events {
    fn new(plan: &Plan) -> Self {
        let mut all = vec![
            None;
            plan.order
                .iter()
                .map(|its| its.code() + 1)
                .max()
                .unwrap_or(0)
        ];
        for (rank, &event) in plan.order.iter().enumerate() {
            all[event.code()] = Some((rank, event));
        }
        Self(all)
    }

    fn get(&self, code: usize) -> Option<(usize, Event)> {
        *self.0.get(code)?
    }
}

impl Sample {
    /// `bytes` is the size of an access at each site, and `width` the number of work-items in a warp.
    pub fn new(plan: &Plan, groups: &[Vec<Trace<'_>>], bytes: &[u64], width: usize) -> Self {
        let mut sample = Self {
            blocks: vec![BlockSample::default(); plan.blocks.len()],
            sites: vec![SiteSample::default(); plan.sites.len()],
        };
        let events = Events::new(plan);
        // Without barriers, work could be moved from one group to another.
        let has_barrier = plan.blocks.iter().any(|its| its.has_barrier);
        for pool in groups.chunks(if has_barrier { 1 } else { groups.len().max(1) }) {
            let warps = Vec::from_iter(pool.iter().flat_map(|group| group.chunks(width)));
            lockstep::run(plan, &events, &warps, bytes, &mut sample);
        }
        repeats::count(plan, &events, groups, &mut sample.sites);
        sample
    }

    /// Takes from `other` what this one has not reached.
    pub fn complete_with(&mut self, other: &Self) {
        for (own, other) in self
            .blocks
            .iter_mut()
            .zip(&other.blocks)
            .filter(|its| its.0.executions == 0)
        {
            *own = *other;
        }
        for (own, other) in self
            .sites
            .iter_mut()
            .zip(&other.sites)
            .filter(|its| its.0.requests == 0)
        {
            *own = *other;
        }
    }
}
