//! Exact counters that threads do not contend for.

use crate::entry::Entry;
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Device,
    Context,
    Queue,
    Buffer,
    Program,
    Kernel,
    Event,
    Allocation,
}

impl Kind {
    pub const ALL: [Self; 8] = [
        Self::Device,
        Self::Context,
        Self::Queue,
        Self::Buffer,
        Self::Program,
        Self::Kernel,
        Self::Event,
        Self::Allocation,
    ];
}

impl std::fmt::Display for Kind {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Entry {
    #[inline]
    pub fn count_call(self) {
        Counter::Calls(self).add_one();
    }
}

#[derive(Clone, Copy)]
pub enum Counter {
    Faults,
    Calls(Entry),
    Created(Kind),
    Retains(Kind),
    Releases(Kind),
    /// Objects whose last reference went.
    Abandoned(Kind),
    /// Abandoned objects that were retained again while another kept them alive.
    Revived(Kind),
}

const KINDS: usize = Kind::ALL.len();
const FIRST_CALL: usize = 1 + 5 * KINDS;
const COUNTERS: usize = FIRST_CALL + Entry::ALL.len();

#[repr(align(128))]
struct Shard([AtomicU64; COUNTERS]);

/// The first threads own a shard each and need no atomic addition. Later ones share the last.
const SHARED: usize = 63;
static SHARDS: [Shard; SHARED + 1] =
    [const { Shard([const { AtomicU64::new(0) }; COUNTERS]) }; SHARED + 1];
static THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static OWN_SHARD: Cell<Option<usize>> = const { Cell::new(None) };
}

impl Counter {
    fn index(self) -> usize {
        let of_kind = |group: usize, kind: Kind| 1 + group * KINDS + kind as usize;
        match self {
            Self::Faults => 0,
            Self::Created(kind) => of_kind(0, kind),
            Self::Retains(kind) => of_kind(1, kind),
            Self::Releases(kind) => of_kind(2, kind),
            Self::Abandoned(kind) => of_kind(3, kind),
            Self::Revived(kind) => of_kind(4, kind),
            Self::Calls(entry) => FIRST_CALL + entry as usize,
        }
    }

    #[inline]
    pub fn add_one(self) {
        let shard = OWN_SHARD.get().unwrap_or_else(|| {
            let shard = THREADS.fetch_add(1, Relaxed).min(SHARED);
            OWN_SHARD.set(Some(shard));
            shard
        });
        let count = &SHARDS[shard].0[self.index()];
        if shard == SHARED {
            count.fetch_add(1, Relaxed);
        } else {
            count.store(count.load(Relaxed) + 1, Relaxed);
        }
    }

    pub fn total(self) -> u64 {
        let used = SHARDS.iter().take(THREADS.load(Relaxed));
        used.map(|shard| shard.0[self.index()].load(Relaxed)).sum()
    }
}
