//! What is kept of a zone until it is on the timeline. Plain data.
//!
//! Entries stand in submission order. A zone's entry is followed by those of its children and of
//! its further events, so a zone and all that it covers is one run of entries: its tree.

use std::collections::VecDeque;

use crate::locations::Location;
use record::time::{HostTime, Span};

/// How far one event of a zone has come.
#[derive(Clone, Copy, Debug)]
pub enum Work {
    NoEvent,
    /// Its command has this number, and its times have not come.
    Running(u64),
    Timed(Span),
    /// It will have no times, and the cause has been dealt with.
    Untimed,
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub location: &'static Location,
    /// The zone began no earlier than this.
    pub not_before: HostTime,
    pub work: Work,
    /// The low bits of the number that it was given.
    pub number: u32,
    /// How many zones enclose the zone.
    pub depth: u16,
    /// False for a further event of the latest zone at `depth`.
    pub opens_zone: bool,
}

pub type Entries = VecDeque<Entry>;

impl Entry {
    pub fn is_pending(&self) -> bool {
        matches!(self.work, Work::Running(_))
    }

    /// A copy that waits for nothing, `raised` levels further out.
    pub fn settled(&self, raised: u16) -> Self {
        let work = match self.work {
            Work::Running(_) => Work::Untimed,
            work => work,
        };
        Self {
            work,
            depth: self.depth - raised,
            ..*self
        }
    }
}

/// What a zone's tree holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tree {
    /// The length of its run of entries. Events of enclosing zones may lie within the run.
    pub len: usize,
    /// All finished commands together.
    pub span: Option<Span>,
    pub has_children: bool,
    pub has_event: bool,
    pub is_running: bool,
    /// A command finished although an earlier one has not.
    pub is_out_of_order: bool,
    /// Where in the run its last unfinished entry stands.
    pub last_pending: usize,
}

impl Tree {
    /// Surveys the tree of the zone at `entries[root]`.
    pub fn at(entries: &Entries, root: usize) -> Self {
        let mut tree = Self::default();
        let mut depth = 0;
        for (index, entry) in entries.range(root..).enumerate() {
            if index == 0 {
                depth = entry.depth;
            } else if entry.opens_zone && entry.depth <= depth {
                break;
            } else if entry.depth < depth {
                continue;
            }
            tree.len = index + 1;
            tree.has_children |= entry.depth > depth;
            tree.has_event |= !matches!(entry.work, Work::NoEvent);
            match entry.work {
                Work::Running(_) => (tree.is_running, tree.last_pending) = (true, index),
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
    pub fn is_empty(&self) -> bool {
        !self.has_event && !self.has_children
    }

    pub fn is_finished(&self) -> bool {
        !self.is_running
    }
}
