//! What tracing has added to the run.

use record::{Command, CommandKind, Cost, EventCost, Selection, Setup, Tracing};
use rustc_hash::FxHashMap;

use crate::scaled;
use crate::summary::{Breakdown, sum};

/// A driver that charges for everything shows which commands may cost something on an unknown one.
const ANY_COST: EventCost = EventCost {
    event_ns: 1,
    timed_ns: 3,
    profiled_transfer_ns: 2,
    profiled_kernel_ns: 2,
};

#[derive(Debug, Default)]
pub struct Overhead {
    own_ns: u64,
    pub events_ns: u64,
    /// The stretches that were long enough for a record of their own.
    noted_ns: u64,
    pub avoidable_ns: u64,
    pub unpriced: u64,
    /// By device, kind, setup and whether they were timed. Their cost may be known only at the end.
    commands: FxHashMap<(u32, CommandKind, Setup, bool), u64>,
}

impl Overhead {
    pub fn add(&mut self, cost: &Cost<'_>) {
        self.own_ns = sum([self.own_ns, cost.own_ns]);
        self.events_ns = sum([self.events_ns, cost.events_ns]);
        self.avoidable_ns = sum([self.avoidable_ns, cost.avoidable_ns]);
        self.unpriced = sum([self.unpriced, cost.unpriced]);
    }

    pub fn add_stretch(&mut self, work: &Tracing<'_>) {
        self.noted_ns = sum([self.noted_ns, work.ended.since(work.began)]);
    }

    pub fn add_command(&mut self, command: &Command<'_>) {
        if let Some(setup) = command.setup {
            let is_timed = command.selection != Selection::LeftOut;
            let key = (command.queue.device.id, command.name.kind, setup, is_timed);
            *self.commands.entry(key).or_default() += 1;
        }
    }

    /// Adds what the driver has charged for the commands. `costs` are by device.
    pub fn price(&mut self, costs: &FxHashMap<u32, EventCost>) {
        for ((device, kind, setup, is_timed), count) in std::mem::take(&mut self.commands) {
            let known = costs.get(&device);
            let added = known.unwrap_or(&ANY_COST).added(kind, setup);
            let timing_ns = if is_timed { added.timing_ns } else { 0 };
            let each_ns = sum([added.always_ns, timing_ns]);
            if known.is_some() {
                self.events_ns = sum([self.events_ns, each_ns.saturating_mul(count)]);
                self.avoidable_ns = sum([self.avoidable_ns, timing_ns.saturating_mul(count)]);
            } else if each_ns > 0 {
                self.unpriced = sum([self.unpriced, count]);
            }
        }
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
