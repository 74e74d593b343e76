//! The host's memory that commands write.

use std::collections::VecDeque;

use super::block::{Range, overlap};
use super::order::Order;
use super::past::Stamp;

const REMEMBERED: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct HostWrites {
    /// The oldest first.
    recent: VecDeque<(Range, Stamp)>,
    /// The last of each queue that was forgotten before it was over.
    forgotten: Vec<Stamp>,
}

impl HostWrites {
    pub fn add(&mut self, range: Range, command: Stamp, order: &Order) {
        self.recent
            .retain(|&(known, earlier)| known != range || earlier.queue != command.queue);
        self.recent.push_back((range, command));
        if self.recent.len() > REMEMBERED
            && let Some((_, oldest)) = self.recent.pop_front()
        {
            self.forgotten
                .retain(|its| its.queue != oldest.queue && !order.is_over(*its));
            self.forgotten.push(oldest);
        }
    }

    /// Those that write any of that range.
    pub fn of(&self, range: Range) -> impl Iterator<Item = Stamp> {
        let overlapping = self.recent.iter().filter(move |its| overlap(its.0, range));
        overlapping.map(|&(_, command)| command)
    }

    pub fn is_pending(&self, range: Range, order: &Order) -> bool {
        let mut all = self.of(range).chain(self.forgotten.iter().copied());
        all.any(|command| !order.is_over(command))
    }
}
