//! Reading the clock and recording a call cost a twentieth of a tiny launch, and most programs set several
//! arguments for each. So a sample only counts most such calls, and a recorded one before them stands for their duration.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use record::{Command, Counted, Function};

/// The most in a row that are only counted: one in so many of those so far, within these limits.
/// More would save little, and multiply a call that the scheduler has held up.
const LONGEST_RUN: (u64, RangeInclusive<u64>) = (128, 64..=256);

/// A recorded call that stands for counted ones.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    pub id: u64,
    pub duration_ns: u64,
}

impl Example {
    pub fn counted<'a>(self, function: &'a Function, command: Option<Command<'a>>) -> Counted<'a> {
        Counted {
            example: self.id,
            function,
            duration_ns: self.duration_ns,
            command,
        }
    }
}

/// Gives out the ids of one thread's examples, and the lengths of their runs.
#[derive(Default)]
pub struct Examples {
    count: u64,
    pub random: fastrand::Rng,
}

/// For calls that are alike. Only its own thread counts with it, and so needs no lock.
#[derive(Default)]
pub struct Counter {
    /// How many more the example stands for, and how many have been allowed in all.
    left: AtomicU64,
    allowed: AtomicU64,
    function: AtomicU64,
    id: AtomicU64,
    duration_ns: AtomicU64,
}

impl Counter {
    /// `Some` if this call of the function with that id need only be counted.
    #[inline(always)]
    pub fn take(&self, function: u32) -> Option<Example> {
        let left = self.left.load(Relaxed).checked_sub(1)?;
        (self.function.load(Relaxed) == u64::from(function)).then(|| {
            self.left.store(left, Relaxed);
            Example {
                id: self.id.load(Relaxed),
                duration_ns: self.duration_ns.load(Relaxed),
            }
        })
    }

    /// Lets a call stand for the next few. Their number varies, so that it fits no period.
    pub fn restart(&self, function: u32, duration_ns: u64, examples: &mut Examples) {
        let ((share, limits), so_far) = (LONGEST_RUN, self.allowed.load(Relaxed));
        let run = (examples.random).u64(..=(so_far / share).clamp(*limits.start(), *limits.end()));
        examples.count += 1;
        self.left.store(run, Relaxed);
        self.allowed.store(so_far + run, Relaxed);
        self.function.store(function.into(), Relaxed);
        self.id.store(examples.count, Relaxed);
        self.duration_ns.store(duration_ns, Relaxed);
    }
}

/// What lies before the next timed command of a kind.
#[derive(Default)]
pub struct Gap {
    pub to_leave_out: AtomicU64,
    /// The next is timed besides, and stands for itself alone.
    pub wants_extra: AtomicBool,
}

impl Gap {
    /// Whether the next command is left out. Only the kind's own thread asks.
    #[inline(always)]
    pub fn leaves_out(&self) -> bool {
        let left = self.to_leave_out.load(Relaxed);
        let is_left_out = left > 0 && !self.wants_extra.load(Relaxed);
        self.to_leave_out
            .store(left - u64::from(is_left_out), Relaxed);
        is_left_out
    }
}

/// The launches that one recorded launch stands for.
pub struct Run {
    gap: Arc<Gap>,
    counter: Counter,
}

impl Run {
    pub(super) fn new(
        gap: Arc<Gap>,
        call_ns: u64,
        earlier: Option<&Self>,
        examples: &mut Examples,
    ) -> Self {
        let allowed = earlier.map_or(0, |run| run.counter.allowed.load(Relaxed));
        let counter = Counter::default();
        counter.allowed.store(allowed, Relaxed);
        counter.restart(0, call_ns, examples);
        Self { gap, counter }
    }

    /// `Some` if the next launch is left out, and need only be counted.
    #[inline(always)]
    pub fn take(&self) -> Option<Example> {
        self.counter.take(0).filter(|_| self.gap.leaves_out())
    }
}
