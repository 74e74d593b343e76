//! What a driver charges for timing a command.

/// About what our own code takes for a timed command that stands alone, with cold caches.
pub const OWN_PRICE_NS: u64 = 3_000;
pub const FEARED_PRICE_NS: u64 = Prices::FEARED.event_with_times + OWN_PRICE_NS;

/// Nanoseconds above a command with no event, on a queue without profiling.
#[derive(Clone, Copy, Debug)]
pub struct Prices {
    pub event: u64,
    pub event_with_times: u64,
    /// On a profiling queue, with no event. NVIDIA times a transfer all the same, and PoCL every command.
    pub bare_transfer: u64,
    pub bare_kernel: u64,
}

/// How a command is submitted, and how it would be without us.
#[derive(Clone, Copy, Debug)]
pub struct Way {
    pub is_kernel: bool,
    pub has_own_event: bool,
    pub has_own_profiling: bool,
    /// If it is left out, it can go without the profiling that we have asked for.
    pub may_switch: bool,
}

impl Prices {
    /// About the highest that have been seen.
    pub const FEARED: Self = Self {
        event: 2_000,
        event_with_times: 10_000,
        bare_transfer: 0,
        bare_kernel: 0,
    };

    /// Where profiling costs each command the same, and an event nothing more.
    pub const fn flat(ns: u64) -> Self {
        Self {
            event: 0,
            event_with_times: ns,
            bare_transfer: ns,
            bare_kernel: ns,
        }
    }

    /// What we make it cost in any case, and what timing it adds.
    #[inline]
    pub fn of(&self, way: Way) -> (u64, u64) {
        let bare = if way.is_kernel {
            self.bare_kernel
        } else {
            self.bare_transfer
        };
        let timed = self.event_with_times.max(bare);
        let (untraced, profiled) = match way.has_own_event {
            true => (self.event, timed),
            false => (0, bare),
        };
        let untimed = if way.may_switch {
            untraced.min(timed)
        } else {
            profiled
        };
        let unavoidable = if way.has_own_profiling {
            0
        } else {
            untimed.saturating_sub(untraced)
        };
        (unavoidable, timed - untimed)
    }
}
