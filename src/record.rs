//! What is kept of a zone until it is on the timeline. Plain data.
//!
//! Records stand in submission order. A zone's record is followed by those of its children and of
//! its further events, so a zone and all that it covers is one run of records: its tree.

use std::collections::VecDeque;

use crate::locations::Location;
use crate::time::{DeviceTime, HostTime, Span};

/// How far one event of a zone has come. `C` is the handle of a running command.
#[derive(Clone, Copy, Debug)]
pub enum Work<C> {
    NoEvent,
    Running(C),
    /// Finished, and waiting for a newer sample of the device's clock.
    Stamped {
        start: DeviceTime,
        end: DeviceTime,
        seen: HostTime,
        /// The command may have been enqueued before its zone began.
        predates_zone: bool,
    },
    Timed(Span),
    /// It will have no times, and the cause has been dealt with.
    Untimed,
}

#[derive(Clone, Copy, Debug)]
pub struct Record<C> {
    pub location: &'static Location,
    /// The zone began no earlier than this.
    pub not_before: HostTime,
    pub work: Work<C>,
    /// How long after `not_before` the enqueue call had returned, where that is known.
    pub call_ns: u32,
    /// How many zones enclose the zone.
    pub depth: u16,
    /// False for a further event of the latest zone at `depth`.
    pub opens_zone: bool,
}

pub type Records<C> = VecDeque<Record<C>>;

/// Room for this many records is not worth giving back.
const SMALL: usize = 1024;

#[inline(always)]
pub fn push<C>(records: &mut Records<C>, record: Record<C>) {
    if records.len() == records.capacity() {
        make_room(records, 1);
    }
    records.push_back(record);
}

/// Moves all of `from` to the end of `to`. Only the shorter is copied, so only one of them grows large.
#[inline]
pub fn append<C>(to: &mut Records<C>, from: &mut Records<C>) {
    if from.len() > to.len() {
        std::mem::swap(to, from);
        while let Some(earlier) = from.pop_back() {
            make_room(to, 1);
            to.push_front(earlier);
        }
    } else if !from.is_empty() {
        make_room(to, from.len());
        to.append(from);
    }
}

pub fn trim<C>(records: &mut Records<C>) {
    records.shrink_to(SMALL.max(records.len()));
}

/// Grows by a quarter, since doubling would double what a pending zone costs.
#[cold]
fn make_room<C>(records: &mut Records<C>, more: usize) {
    if records.capacity() - records.len() < more {
        records.reserve_exact(more.max(records.len() / 4 + 16));
    }
}

impl<C> Record<C> {
    #[inline]
    pub fn is_pending(&self) -> bool {
        matches!(self.work, Work::Running(_) | Work::Stamped { .. })
    }

    /// A copy with no hold on a command, `raised` levels further out.
    pub fn settled(&self, raised: u16) -> Record<()> {
        Record {
            location: self.location,
            not_before: self.not_before,
            work: match self.work {
                Work::NoEvent => Work::NoEvent,
                Work::Timed(span) => Work::Timed(span),
                _ => Work::Untimed,
            },
            call_ns: self.call_ns,
            depth: self.depth - raised,
            opens_zone: self.opens_zone,
        }
    }
}

/// What a zone's tree holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tree {
    /// The length of its run of records. Events of enclosing zones may lie within the run.
    pub len: usize,
    /// All finished commands together.
    pub span: Option<Span>,
    pub has_children: bool,
    pub has_event: bool,
    pub is_running: bool,
    pub awaits_clock: bool,
    /// A command finished although an earlier one has not.
    pub is_out_of_order: bool,
    /// Where in the run its last unfinished record stands.
    pub last_pending: usize,
}

impl Tree {
    /// Surveys the tree of the zone at `records[root]`.
    #[inline]
    pub fn at<C>(records: &Records<C>, root: usize) -> Self {
        let mut tree = Self::default();
        let mut depth = 0;
        for (index, record) in records.range(root..).enumerate() {
            if index == 0 {
                depth = record.depth;
            } else if record.opens_zone && record.depth <= depth {
                break;
            } else if record.depth < depth {
                continue;
            }
            tree.len = index + 1;
            tree.has_children |= record.depth > depth;
            tree.has_event |= !matches!(record.work, Work::NoEvent);
            match record.work {
                Work::Running(_) => (tree.is_running, tree.last_pending) = (true, index),
                Work::Stamped { .. } => (tree.awaits_clock, tree.last_pending) = (true, index),
                Work::Timed(span) => {
                    tree.is_out_of_order |= tree.is_running;
                    tree.span = Some(tree.span.map_or(span, |so_far| so_far.union(span)));
                }
                Work::NoEvent | Work::Untimed => {}
            }
        }
        tree
    }

    /// Whether the zone was given neither an event nor a zone inside it.
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.has_event && !self.has_children
    }

    #[inline]
    pub fn is_finished(&self) -> bool {
        !self.is_running && !self.awaits_clock
    }
}
