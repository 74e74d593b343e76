//! What tracing has added to the run.

use record::Cost;
use serde::{Deserialize, Serialize};

use super::commands::scaled;
use crate::summary::{Breakdown, sum};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Overhead {
    own_ns: u64,
    pub events_ns: u64,
    /// The stretches that were long enough for a record of their own.
    pub noted_ns: u64,
    pub avoidable_ns: u64,
    pub unpriced: u64,
}

impl Overhead {
    pub fn add(
        &mut self,
        &Cost {
            own_ns,
            events_ns,
            avoidable_ns,
            unpriced,
            ..
        }: &Cost<'_>,
    ) {
        self.merge(Self {
            own_ns,
            events_ns,
            noted_ns: 0,
            avoidable_ns,
            unpriced,
        });
    }

    pub fn merge(&mut self, other: Self) {
        self.own_ns = sum([self.own_ns, other.own_ns]);
        self.events_ns = sum([self.events_ns, other.events_ns]);
        self.noted_ns = sum([self.noted_ns, other.noted_ns]);
        self.avoidable_ns = sum([self.avoidable_ns, other.avoidable_ns]);
        self.unpriced = sum([self.unpriced, other.unpriced]);
    }

    pub fn total_ns(&self) -> u64 {
        sum([self.own_ns, self.events_ns, self.noted_ns])
    }

    /// Moves our part of a device's idle time to where it belongs. What we did while it was busy added nothing.
    pub fn allow_for(&self, parts: &mut Breakdown, has_only_totals: bool) {
        let mut moved = 0;
        let mut take = |from: &mut u64, ns: u64| {
            let ns = ns.min(*from);
            (*from, moved) = (*from - ns, moved + ns);
        };
        if has_only_totals {
            take(&mut parts.unknown_ns, self.total_ns());
        } else {
            // The driver charges inside the enqueue call, before and after it stamps QUEUED.
            let in_calls = sum([parts.queued_ns, parts.other_calls_ns]);
            let while_queued = scaled(self.events_ns, parts.queued_ns, in_calls);
            take(&mut parts.queued_ns, while_queued);
            take(&mut parts.other_calls_ns, self.events_ns - while_queued);
            take(&mut parts.own_code_ns, self.own_ns);
        }
        parts.tracing_ns += moved;
    }
}
