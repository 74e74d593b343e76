//! Whether a zone is placed now, waited for or detached.

use crate::entry::{Entries, Entry, Tree};
use record::time::HostTime;

/// The reasons not to wait for an unfinished zone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Urgency {
    /// The number of the newest entry that has finished.
    pub newest_finished: u64,
    /// Entries below this number must give up their query ids.
    pub evict_below: u64,
    /// Zones that began before this must show what has finished in them.
    pub overdue_before: HostTime,
}

pub enum Step {
    Wait,
    /// Send its start, which is that of its finished commands.
    Enter,
    /// Send a marker's time as its start.
    EnterEmpty,
    Detach,
}

/// The zone whose turn it is.
#[derive(Clone, Copy)]
pub struct Turn {
    number: u64,
    is_open: bool,
    is_evicted: bool,
    is_overdue: bool,
    newest_finished: u64,
}

/// What a zone that has ended was found to wait for. It saves surveying its tree at every pass.
#[derive(Clone, Copy, Debug)]
pub struct Blocker {
    zone: u64,
    len: usize,
    pending: usize,
}

impl Turn {
    pub fn new(zone: &Entry, number: u64, is_open: bool, urgency: Urgency) -> Self {
        Self {
            number,
            is_open,
            is_evicted: number < urgency.evict_below,
            is_overdue: zone.not_before < urgency.overdue_before,
            newest_finished: urgency.newest_finished,
        }
    }

    /// Whether the zone must wait, as far as that shows without a survey.
    pub fn plainly_waits(self, entries: &Entries, blocker: Option<Blocker>) -> bool {
        let still_holds = |blocker: Blocker| {
            blocker.zone == self.number
                && entries.get(blocker.pending).is_some_and(Entry::is_pending)
                && !self.is_overtaken(blocker.len)
        };
        !self.is_evicted && !self.is_overdue && (self.is_open || blocker.is_some_and(still_holds))
    }

    pub fn blocker(self, tree: &Tree) -> Option<Blocker> {
        (!self.is_open).then_some(Blocker {
            zone: self.number,
            len: tree.len,
            pending: tree.last_pending,
        })
    }

    /// `fits` is whether the row has room for what has finished in `tree`.
    pub fn step(self, tree: &Tree, fits: bool) -> Step {
        let has_times = tree.span.is_some();
        if self.is_open {
            // Its End has not been sent, so it cannot leave the row.
            match (has_times, fits) {
                (true, true) => Step::Enter,
                (false, _) if !self.is_evicted => Step::Wait,
                _ => Step::EnterEmpty,
            }
        } else if tree.is_finished() {
            if fits { Step::Enter } else { Step::Detach }
        } else if self.is_evicted || self.is_overtaken(tree.len) {
            Step::Detach
        } else if !(self.is_overdue && tree.has_children && has_times) {
            Step::Wait
        } else if fits && !tree.is_out_of_order {
            Step::Enter
        } else {
            Step::Detach
        }
    }

    fn is_overtaken(self, len: usize) -> bool {
        self.newest_finished >= self.number + len as u64
    }
}
