//! `repeated-upload` and `wasted-memory`: what a buffer holds, and whether anything can have read it.
//!
//! Which launch uses which buffer is not known. So any launch counts as reading every buffer that has
//! ever been an argument, and as writing it unless that is ruled out.

use record::{Call, Detail};

use crate::evidence::{Evidence, Ledger, Place, Transfers};
use crate::summary::Mistake;

const MEM_READ_ONLY: u64 = 1 << 2;
const MEM_USE_HOST_PTR: u64 = 1 << 3;
const MAX_UPLOADS: usize = 16;

#[derive(Clone, Debug)]
pub struct Contents {
    made: Place,
    create_ns: u64,
    is_read_only: bool,
    is_argument: bool,
    is_writable_argument: bool,
    /// A command other than an upload has named it.
    is_used: bool,
    /// Those whose bytes it may still hold.
    uploads: Vec<Upload>,
}

#[derive(Clone, Debug)]
struct Upload {
    range: (u64, u64),
    hash: Option<u64>,
    /// It changes with any launch.
    epoch: u64,
    is_read: bool,
    place: Place,
    /// Both are `None` for the copy that came with the creation.
    queue: Option<u32>,
    transfers: Option<Transfers>,
}

impl Upload {
    fn new(call: &Call<'_>, range: (u64, u64), epoch: u64) -> Self {
        Self {
            range,
            hash: match call.detail {
                Detail::Uploads(hash) => Some(hash),
                _ => None,
            },
            epoch,
            is_read: false,
            place: Place::of(call),
            queue: call.command.map(|command| command.queue.number),
            transfers: Transfers::of(call),
        }
    }
}

impl Contents {
    /// `None` for memory that the host or another API shares.
    pub fn made_by(call: &Call<'_>, epoch: u64) -> Option<Self> {
        let (name, flags) = (&call.function.name, call.argument("flags")?);
        let is_private = (name.starts_with("clCreateBuffer") || name.starts_with("clCreateImage"))
            && flags & MEM_USE_HOST_PTR == 0
            && call.argument("properties").unwrap_or(0) == 0;
        let copy = (call.bytes > 0).then(|| Upload::new(call, (0, call.bytes), epoch));
        is_private.then(|| Self {
            made: Place::of(call),
            create_ns: call.duration_ns(),
            is_read_only: flags & MEM_READ_ONLY != 0,
            is_argument: false,
            is_writable_argument: false,
            is_used: false,
            uploads: Vec::from_iter(copy),
        })
    }

    pub fn bind(&mut self, is_writable: bool) {
        self.is_argument = true;
        self.is_writable_argument |= is_writable && !self.is_read_only;
    }

    pub fn read(&mut self) {
        self.is_used = true;
        self.uploads.iter_mut().for_each(|its| its.is_read = true);
    }

    /// A command may have done anything to it.
    pub fn change(&mut self) {
        self.is_used = true;
        self.uploads.clear();
    }

    /// `is_in_order` unless a launch that is enqueued later can run before this upload.
    pub fn upload(&mut self, call: &Call<'_>, epoch: u64, is_in_order: bool, ledger: &mut Ledger) {
        let offset = call.argument("offset").unwrap_or(0);
        let bytes = call.command.map_or(0, |command| command.bytes);
        let new = Upload::new(call, (offset, offset.saturating_add(bytes)), epoch);
        let overlaps = |old: &mut Upload| old.range.0 < new.range.1 && new.range.0 < old.range.1;
        for old in self.uploads.extract_if(.., overlaps) {
            let may_have_launched = old.epoch != epoch || !is_in_order;
            if old.queue.is_some() && old.queue != new.queue {
                continue;
            }
            if new.hash.is_some()
                && (old.range, old.hash) == (new.range, new.hash)
                && !(may_have_launched && self.is_writable_argument)
            {
                let charge = Mistake::RepeatedUpload.at(new.place, new.transfers);
                ledger.charge(charge, Evidence::one(0, bytes));
            } else if new.range.0 <= old.range.0
                && old.range.1 <= new.range.1
                && !old.is_read
                && is_in_order
                && !(may_have_launched && self.is_argument)
            {
                // Without a command of its own, the copy took at most what its replacement takes.
                let replacement = new.transfers.filter(|_| old.range == new.range);
                let charge =
                    Mistake::OverwrittenUpload.at(old.place, old.transfers.or(replacement));
                ledger.charge(charge, Evidence::one(0, old.range.1 - old.range.0));
            }
        }
        if self.uploads.len() >= MAX_UPLOADS {
            self.uploads.remove(0);
        }
        self.uploads.push(new);
    }

    /// Nothing more will happen to it.
    pub fn end(&self, bytes: u64, release_ns: u64, ledger: &mut Ledger) {
        if !self.is_argument && !self.is_used {
            let evidence = Evidence::one(self.create_ns.saturating_add(release_ns), bytes);
            ledger.add(Mistake::UnusedBuffer, self.made, evidence);
            let upload = Evidence {
                cases: 1,
                ..Evidence::default()
            };
            for its in self.uploads.iter().filter(|its| its.transfers.is_some()) {
                ledger.charge(Mistake::UnusedBuffer.at(self.made, its.transfers), upload);
            }
        }
    }
}
