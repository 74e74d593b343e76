//! Estimates the time that one thread spends in our code, which is measured in one call of many.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use record::time::HostTime;
use record::{Cost, Nesting};

/// The most calls that one measurement stands for. The number varies, so that it fits no period.
const MAX_INTERVAL: u64 = 127;

/// A wait that takes no longer shows no work ahead of the program.
const ROUND_TRIP_NS: u64 = 30_000;

/// Only its own thread uses it.
#[derive(Debug, Default)]
pub struct Meter {
    /// Calls until the next that is measured, and how many that stands for.
    to_go: AtomicU64,
    interval: AtomicU64,
    /// By its last wait, how much later it could enqueue with the device still busy.
    lead_ns: AtomicU64,
    avoidable_ns: AtomicU64,
}

impl Meter {
    /// Whether the next call is to be measured.
    #[inline(always)]
    pub fn is_due(&self) -> bool {
        self.to_go.load(Relaxed) == 0
    }

    /// Returns whether this one is.
    #[inline(always)]
    pub fn count_call(&self) -> bool {
        let left = self.to_go.load(Relaxed);
        self.to_go
            .store(left.checked_sub(1).unwrap_or(MAX_INTERVAL), Relaxed);
        left == 0
    }

    /// Leaving a command untimed would have saved about that much.
    #[inline]
    pub fn add_avoidable(&self, ns: u64) {
        self.avoidable_ns
            .store(self.avoidable_ns.load(Relaxed) + ns, Relaxed);
    }

    #[inline]
    pub fn note_wait(&self, ns: u64) {
        self.lead_ns
            .store(ns.saturating_sub(ROUND_TRIP_NS), Relaxed);
    }

    /// The measured call has spent `own_ns` in our code, which running work may have hidden. Returns
    /// all since the last one.
    pub fn read<'a>(
        &self,
        at: HostTime,
        own_ns: u64,
        may_be_hidden: bool,
        zones: Option<&'a Nesting>,
    ) -> Cost<'a> {
        let next = fastrand::Rng::with_seed(at.0 as u64).u64(..MAX_INTERVAL);
        self.to_go.store(next, Relaxed);
        let own_ns = own_ns * self.interval.swap(next + 1, Relaxed);
        let lead_ns = self.lead_ns.load(Relaxed);
        let hidden_ns = own_ns.min(if may_be_hidden { lead_ns } else { 0 });
        self.lead_ns.store(lead_ns - hidden_ns, Relaxed);
        Cost {
            at,
            own_ns: own_ns - hidden_ns,
            avoidable_ns: self.avoidable_ns.swap(0, Relaxed),
            zones,
            ..Cost::default()
        }
    }
}
