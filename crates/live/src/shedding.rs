//! Bounds what waits for a slow viewer. Calls are left out first, and then commands.
//!
//! The client does not tell how long its queue is. But that holds no more than we have added since
//! it was last empty, and no more than the client has taken from the system.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub const DEFAULT_MEGABYTES: u32 = 256;
/// The client keeps device zones in two lists that grow by doubling, so it needs a multiple of what waits.
#[cfg(feature = "bundled")]
const SHARE: u64 = 5;

#[derive(Clone, Copy, Debug)]
pub enum Load {
    /// With plots and memory.
    Calls,
    Commands,
}

/// How often the queue has been found empty, and how many bytes the client has taken.
pub type Gauge = fn() -> (u64, u64);

/// The default sheds nothing.
#[derive(Debug, Default)]
pub struct Shedding {
    limit: Option<(Gauge, u64)>,
    caught_up: AtomicU64,
    added: [AtomicU64; 2],
    is_shed: [AtomicBool; 2],
}

impl Shedding {
    #[cfg(feature = "bundled")]
    pub(crate) fn new(gauge: Gauge, megabytes: u32) -> Self {
        Self {
            limit: Some((gauge, u64::from(megabytes) * 1_000_000 / SHARE)),
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn sheds(&self, load: Load) -> bool {
        self.is_shed[load as usize].load(Relaxed)
    }

    /// Call it for many items at a time, and regularly with none.
    #[cold]
    pub fn add(&self, load: Load, bytes: u64) {
        let Some((gauge, limit)) = self.limit else {
            return;
        };
        let (caught_up, taken) = gauge();
        if self.caught_up.swap(caught_up, Relaxed) != caught_up {
            self.added.iter().for_each(|added| added.store(0, Relaxed));
        }
        self.added[load as usize].fetch_add(bytes, Relaxed);
        let [calls, commands] = self.added.each_ref().map(|added| added.load(Relaxed));
        // Calls get less, so that they go well before commands do.
        self.is_shed[Load::Calls as usize]
            .store((calls + commands).min(taken) > limit * 3 / 4, Relaxed);
        self.is_shed[Load::Commands as usize].store(commands.min(taken) > limit, Relaxed);
    }
}
