//! One allocation, and the commands that have used it.

use record::{Access, Action, Call};

use super::order::{Order, Ordered};
use super::past::Stamp;
use crate::evidence::Place;

const MEM_READ_ONLY: u64 = 1 << 2;
const MEM_USE_HOST_PTR: u64 = 1 << 3;
/// Those of OpenCL itself. Any other may let a kernel or another API reach the memory unseen.
const CORE_FLAGS: u64 = 0x13bf;
const REMEMBERED: usize = 8;

/// The first byte, and the one after the last.
pub type Range = (u64, u64);

pub fn overlap(one: Range, other: Range) -> bool {
    one.0 < other.1 && other.0 < one.1
}

pub fn covers(outer: Range, inner: Range) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}

#[derive(Clone, Debug)]
pub struct Block {
    /// No other block has it.
    pub id: u64,
    pub bytes: u64,
    /// Its address, if the host can reach it with no command.
    pub address: Option<u64>,
    /// It is the host's own memory, and takes none of the device's.
    pub is_borrowed: bool,
    pub made: Place,
    pub create_ns: u64,
    /// The serial of the last command before that.
    pub made_after: u64,
    /// Only commands that name it can reach it.
    pub is_private: bool,
    pub(super) is_read_only: bool,
    /// The most that a kernel may do with it, once it has been an argument.
    pub(super) bound: Option<Access>,
    pub(super) maps: u32,
    /// The program, and each command buffer that uses it.
    pub(super) holders: u32,
    pub(super) last: Last,
    /// Its commands may not run in the order of their calls.
    pub(super) is_unordered: bool,
    /// Those that a further command could conflict with.
    history: Vec<Touch>,
}

/// The serial of the last command of each sort, or zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Last {
    pub used: u64,
    pub read: u64,
    /// It may have changed the contents, and was no plain upload.
    pub changed: u64,
    /// It probably did not.
    pub perhaps_changed: u64,
}

/// What one command does to a block.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub stamp: Stamp,
    pub place: Place,
    pub action: Action,
    pub access: Access,
    pub range: Range,
    /// It reaches every byte of that range. Otherwise it may keep to a part.
    pub is_exact: bool,
    /// A launch with a global offset is one part of a larger job.
    pub has_offset: bool,
    pub(super) is_gated: bool,
}

/// Two commands use the same bytes, and one may write them.
#[derive(Clone, Copy, Debug)]
pub struct Conflict {
    pub earlier: Touch,
    pub later: Touch,
    pub ordered: Ordered,
}

impl Touch {
    pub fn may_write(&self) -> bool {
        self.access > Access::Reads
    }

    pub fn is_upload(&self) -> bool {
        self.action == Action::Write && self.is_exact
    }
}

impl Last {
    pub(super) fn note(&mut self, serial: u64, access: Access) {
        (self.used, self.read) = (self.used.max(serial), self.read.max(serial));
        match access {
            Access::Reads => {}
            Access::ProbablyReads => self.perhaps_changed = self.perhaps_changed.max(serial),
            Access::Unknown | Access::Writes => self.changed = self.changed.max(serial),
        }
    }
}

impl Block {
    /// `host` is the address of the memory that it borrows.
    pub(super) fn new(
        id: u64,
        call: &Call<'_>,
        bytes: u64,
        host: Option<u64>,
        made_after: u64,
    ) -> Self {
        let (action, flags) = (call.function.action, call.argument("flags").unwrap_or(0));
        Self {
            id,
            bytes,
            address: host.or(call.made.filter(|_| action == Action::MakePointer)),
            is_borrowed: host.is_some(),
            made: Place::of(call),
            create_ns: call.duration_ns(),
            made_after,
            is_private: action == Action::MakeMemory
                && flags & (MEM_USE_HOST_PTR | !CORE_FLAGS) == 0
                && call.argument("properties").unwrap_or(0) == 0,
            is_read_only: flags & MEM_READ_ONLY != 0,
            bound: None,
            maps: 0,
            holders: 1,
            last: Last::default(),
            is_unordered: false,
            history: Vec::new(),
        }
    }

    /// Whether the host may be reading or writing it.
    pub(super) fn is_shared(&self) -> bool {
        !self.is_private || self.maps > 0
    }

    pub(super) fn touch(&mut self, new: Touch, order: &Order, conflicts: &mut Vec<Conflict>) {
        self.history.retain(|&old| {
            if old.stamp == new.stamp || !overlap(old.range, new.range) {
                return true;
            }
            let ordered = order.of(old.stamp, old.is_gated);
            let is_before = matches!(ordered, Ordered::OnDevice | Ordered::ByHost);
            if old.may_write() || new.may_write() {
                self.is_unordered |= !is_before;
                conflicts.push(Conflict {
                    earlier: old,
                    later: new,
                    ordered,
                });
            }
            !(is_before && covers(new.range, old.range) && new.access >= old.access)
        });
        self.history.push(new);
        if self.history.len() > REMEMBERED {
            self.forget_oldest(order);
        }
        match new.action {
            _ if new.is_upload() => self.last.used = new.stamp.serial,
            Action::Map => self.maps += 1,
            Action::Unmap => self.maps = self.maps.saturating_sub(1),
            _ => {}
        }
        if !new.is_upload() {
            self.last.note(new.stamp.serial, new.access);
        }
    }

    /// The next command of its queue stands for it, and says less for that.
    fn forget_oldest(&mut self, order: &Order) {
        let old = self.history.remove(0);
        match self
            .history
            .iter_mut()
            .find(|its| its.stamp.queue == old.stamp.queue)
        {
            Some(next) if !covers(next.range, old.range) || next.access < old.access => {
                next.range = (next.range.0.min(old.range.0), next.range.1.max(old.range.1));
                (next.action, next.access, next.is_exact) =
                    (Action::Opaque, next.access.max(old.access), false);
            }
            Some(_) => {}
            None => self.is_unordered |= !order.is_over(old.stamp),
        }
    }
}
