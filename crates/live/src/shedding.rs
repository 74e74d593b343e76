//! Bounds what waits in the client for a viewer that is absent or slow. Calls are left out first, and then commands.
//!
//! The client does not tell how long its queue is. But that holds no more than we have added since
//! it was last empty, and no more than the client has taken from the system.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

const DEFAULT_MEGABYTES: u32 = 256;
/// The client keeps device zones in two lists that grow by doubling, so it needs a multiple of what waits.
const SHARE: u64 = 5;
/// What one call into the client adds to its queue.
pub const ITEM_BYTES: u64 = 32;

#[derive(Clone, Copy, Debug)]
pub enum Load {
    /// With plots and memory.
    Calls,
    Commands,
}

/// How often the queue has been found empty, and how many bytes the client has taken.
pub type Gauge = fn() -> (u64, u64);

#[derive(Debug)]
pub struct Shedding {
    /// Only the bundled client has one. Any other is taken to keep up with a connected viewer.
    gauge: Option<Gauge>,
    limit: u64,
    /// It changes when the queue has been empty.
    epoch: AtomicU64,
    added: [AtomicU64; 2],
    is_shed: [AtomicBool; 2],
}

impl Shedding {
    pub(crate) fn new(gauge: Option<Gauge>, megabytes: Option<NonZeroU32>) -> Self {
        let megabytes = megabytes.map_or(DEFAULT_MEGABYTES, NonZeroU32::get);
        let (epoch, added, is_shed) = Default::default();
        Self {
            gauge,
            limit: u64::from(megabytes) * 1_000_000 / SHARE,
            epoch,
            added,
            is_shed,
        }
    }

    pub fn sheds(&self, load: Load) -> bool {
        self.is_shed[load as usize].load(Relaxed)
    }

    /// `awaiting_viewer` is the client's run, while that keeps everything for a viewer to come.
    pub(crate) fn add(&self, load: Load, bytes: u64, awaiting_viewer: Option<u64>) {
        let (epoch, taken) = match (awaiting_viewer, self.gauge) {
            (Some(run), _) => (u64::MAX - run, u64::MAX),
            (None, Some(gauge)) => gauge(),
            (None, None) => (0, 0),
        };
        if self.epoch.swap(epoch, Relaxed) != epoch {
            self.added.iter().for_each(|added| added.store(0, Relaxed));
        }
        self.added[load as usize].fetch_add(bytes, Relaxed);
        let [calls, commands] = self.added.each_ref().map(|added| added.load(Relaxed));
        // Calls get less, so that they go well before commands do.
        self.is_shed[Load::Calls as usize]
            .store((calls + commands).min(taken) > self.limit * 3 / 4, Relaxed);
        self.is_shed[Load::Commands as usize].store(commands.min(taken) > self.limit, Relaxed);
    }
}
