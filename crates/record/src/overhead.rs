//! What tracing costs the program.

use crate::command::{CommandKind, Setup};
use crate::time::HostTime;
use crate::zone::Nesting;

/// A stretch in which the thread ran our own code.
#[derive(Debug)]
pub struct Tracing<'a> {
    pub began: HostTime,
    pub ended: HostTime,
    pub zones: Option<&'a Nesting>,
}

/// About what tracing has cost a thread since its last such record, besides what is [`Tracing`].
#[derive(Debug, Default)]
pub struct Cost<'a> {
    pub at: HostTime,
    /// The time in our code.
    pub own_ns: u64,
    /// The time in the driver, for commands that have no [`Setup`].
    pub events_ns: u64,
    /// How much less both would have been with no command timed.
    pub avoidable_ns: u64,
    /// How many commands with no [`Setup`] have a cost that is not known.
    pub unpriced: u64,
    pub zones: Option<&'a Nesting>,
}

/// How much longer a driver takes for a command than for one with no event, on a queue without profiling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct EventCost {
    /// With an event, on a queue without profiling.
    pub event_ns: u64,
    /// With an event, on a profiling queue.
    pub timed_ns: u64,
    /// With no event, on a profiling queue. NVIDIA times a transfer all the same, and PoCL every command.
    pub profiled_transfer_ns: u64,
    pub profiled_kernel_ns: u64,
}

/// What tracing adds to one command in the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Added {
    /// Whether or not it is timed.
    pub always_ns: u64,
    /// On top of that, if it is timed.
    pub timing_ns: u64,
}

impl EventCost {
    /// For a driver whose profiling costs each command the same, and an event nothing more.
    pub const fn flat(ns: u64) -> Self {
        Self {
            event_ns: 0,
            timed_ns: ns,
            profiled_transfer_ns: ns,
            profiled_kernel_ns: ns,
        }
    }

    #[inline]
    pub fn added(&self, kind: CommandKind, setup: Setup) -> Added {
        let profiled = match kind {
            CommandKind::Kernel => self.profiled_kernel_ns,
            _ => self.profiled_transfer_ns,
        };
        let timed = self.timed_ns.max(profiled);
        let (untraced, left_out) = match setup.has_own_event {
            true => (self.event_ns, timed),
            false => (0, profiled),
        };
        Added {
            always_ns: match setup.has_own_profiling {
                true => 0,
                false => left_out.saturating_sub(untraced),
            },
            timing_ns: timed - left_out,
        }
    }
}
