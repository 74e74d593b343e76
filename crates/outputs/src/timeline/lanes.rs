//! Spreading a track's slices over lanes, so that no two on a lane overlap. Readers drop or nest those that do.

use std::collections::VecDeque;

/// How many busy stretches a lane remembers. Beyond that, a gap is forgotten and counts as busy.
const REMEMBERED: usize = 256;

/// Each lane is its busy stretches, ascending and apart.
#[derive(Debug, Default)]
pub struct Lanes(Vec<VecDeque<(u64, u64)>>);

impl Lanes {
    /// Books the stretch on the first lane where it is free, which may be a new one, and returns that lane.
    pub fn place(&mut self, start: u64, end: u64) -> usize {
        self.0
            .iter_mut()
            .position(|lane| book(lane, start, end))
            .unwrap_or_else(|| {
                self.0.push([(start, end)].into());
                self.0.len() - 1
            })
    }
}

fn book(lane: &mut VecDeque<(u64, u64)>, start: u64, end: u64) -> bool {
    let is_last = lane.back().is_none_or(|last| last.1 <= start);
    let at = if is_last {
        lane.len()
    } else {
        lane.partition_point(|busy| busy.1 <= start)
    };
    if lane.get(at).is_some_and(|next| next.0 < end) {
        return false;
    }
    lane.insert(at, (start, end));
    if lane.len() > REMEMBERED {
        forget_gap_far_from(lane, at);
    }
    true
}

/// The next slice is likely to land near the last, whichever way they are going.
fn forget_gap_far_from(lane: &mut VecDeque<(u64, u64)>, at: usize) {
    if at >= REMEMBERED / 2 {
        if let (Some(first), Some(second)) = (lane.pop_front(), lane.front_mut()) {
            second.0 = first.0;
        }
    } else if let (Some(last), Some(previous)) = (lane.pop_back(), lane.back_mut()) {
        previous.1 = last.1;
    }
}
