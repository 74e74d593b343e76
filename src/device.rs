//! What is known of one device, and what becomes of each of its commands.

use std::sync::Mutex;

use crate::clock::Clock;
use crate::diagnostics::Cause;
use crate::driver::{Driver, Event};
use crate::time::Span;

/// What a driver answers when asked for the times of a command that has not finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EarlyTimes {
    /// An error, as the specification says. Having times proves that a command finished.
    Refused,
    /// No QUEUED stamp, beside zeros or an earlier command's times, as NVIDIA's does.
    Stale,
    /// Only its status tells whether a command finished.
    Unknown,
}

#[derive(Debug)]
pub struct Device {
    pub driver: &'static Driver,
    pub clock: Mutex<Clock>,
    pub early_times: EarlyTimes,
}

impl Device {
    /// A device whose clock is learned from the commands that the layer sees enqueued.
    pub fn observed(driver: &'static Driver, timer_resolution: u64) -> Self {
        let clock = Mutex::new(Clock::new(timer_resolution));
        Self {
            driver,
            clock,
            early_times: EarlyTimes::Stale,
        }
    }
}

/// A command that has not been seen finished.
#[derive(Debug)]
pub struct Command {
    pub event: Event,
    /// Handed back to the [`Observer`].
    pub tag: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub span: Span,
    /// From QUEUED to START, where the driver gave both.
    pub waited_ns: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub tag: u64,
    pub timing: Result<Timing, Cause>,
}

/// Learns of every command, whether or not a viewer is connected.
pub trait Observer: Send + Sync {
    fn finished(&self, commands: &[Outcome]);
    /// Whether the commands run one after the other.
    fn is_in_order(&self) -> bool;
}
