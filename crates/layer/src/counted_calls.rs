//! Most programs set several arguments for each launch, and a record of each call would cost more than
//! a sample has left. So there most of those calls are only counted, and the one before stands for them.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use record::{Consumer, Function, Record};

/// The most in a row that are only counted: one in so many of those so far, within these limits.
/// More would save little, and multiply a call that the scheduler has held up.
const LONGEST_RUN: (u64, RangeInclusive<u64>) = (128, 64..=256);

/// What a call needs no lock for. Only its own thread writes it.
#[derive(Default)]
pub struct Counter {
    allowed: AtomicU64,
    counted: AtomicU64,
}

/// The rest, for one function.
pub struct CountedCalls {
    counter: &'static Counter,
    function: &'static Function,
    pub each_ns: u64,
    told: u64,
}

impl Counter {
    /// Whether the next need only be counted.
    #[inline]
    pub fn take_turn(&self) -> bool {
        take_one(&self.allowed)
    }

    pub fn allow(&self, count: u64) {
        self.allowed.store(count, Relaxed);
    }

    #[inline]
    pub fn count(&self) {
        self.counted.store(self.counted.load(Relaxed) + 1, Relaxed);
    }

    /// How many there have been beyond the `told` ones, which then include them.
    pub fn take_news(&self, told: &mut u64) -> u64 {
        let before = std::mem::replace(told, self.counted.load(Relaxed));
        *told - before
    }
}

impl CountedCalls {
    pub fn new(counter: &'static Counter, function: &'static Function) -> Self {
        Self {
            counter,
            function,
            each_ns: 0,
            told: 0,
        }
    }

    /// Lets a call that took `each_ns` stand for the next few.
    pub fn count_next(&mut self, random: &mut Rng, each_ns: u64, consumer: &mut impl Consumer) {
        self.tell(consumer);
        self.each_ns = each_ns;
        self.counter.allow(next_run(random, self.told));
    }

    pub fn tell(&mut self, consumer: &mut impl Consumer) {
        if let count @ 1.. = self.counter.take_news(&mut self.told) {
            consumer.consume(&Record::CountedCalls {
                function: self.function,
                count,
                each_ns: self.each_ns,
            });
        }
    }
}

/// How many to count before the next that has a record. The number varies, so that it fits no period.
pub fn next_run(random: &mut Rng, so_far: u64) -> u64 {
    let (share, limits) = LONGEST_RUN;
    random.u64(..=(so_far / share).clamp(*limits.start(), *limits.end()))
}

#[inline]
pub fn take_one(counter: &AtomicU64) -> bool {
    let left = counter.load(Relaxed).checked_sub(1);
    left.inspect(|&left| counter.store(left, Relaxed)).is_some()
}
