//! `--sample` and `--overhead`: which commands are timed.
//!
//! Reading the clock and taking a lock cost a twentieth of a tiny launch. So unless a file
//! has each call, most launches that are left out are only counted, and the call before them
//! stands for their duration.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use record::time::HostTime;
use record::{
    CommandName, Consumer, Counted, Function, Magnitude, Queue, Record, Selection, WorkSize,
};
use rustc_hash::FxHashMap;

use crate::budget::{Demand, Lengths};
use crate::counted_calls::{CountedCalls, Counter, next_run, take_one};

const SLOTS: usize = 64;

/// The commands that one sample is taken of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kind {
    device: u32,
    name: u32,
    magnitude: Magnitude,
}

impl Kind {
    #[inline]
    pub fn new(queue: &Queue, name: &CommandName, magnitude: Magnitude) -> Self {
        Self {
            device: queue.device.id,
            name: name.id,
            magnitude,
        }
    }
}

/// One thread's.
#[derive(Default)]
pub struct Samplers {
    all: FxHashMap<Kind, Sampler>,
    arguments: Option<CountedCalls>,
    random: fastrand::Rng,
}

struct Sampler {
    counters: &'static Counters,
    /// How many of the current stride come after the one that is timed.
    after_chosen: u64,
    /// The next is timed besides, and stands for itself alone.
    wants_extra: bool,
    pace: Pace,
    example: Option<Example>,
    /// How many of the counted ones have been told of.
    told: u64,
}

/// How one kind's commands have come.
#[derive(Default)]
pub struct Pace {
    stride: u64,
    /// Until the end of that stride.
    count: u64,
    /// When the last was picked, and how many it is from that to the next.
    picked: HostTime,
    gap: u64,
    rivals: usize,
}

impl Pace {
    /// For one that is picked `now`.
    pub fn demand(&mut self, now: HostTime, lengths: Lengths, price_ns: u64) -> Demand {
        let since = now.since(std::mem::replace(&mut self.picked, now));
        Demand {
            lengths,
            count: self.count,
            period_ns: since as f64 / self.gap.max(1) as f64,
            price_ns,
            rivals: self.rivals,
        }
    }
}

/// The launch that stands for the counted ones.
pub struct Example {
    pub function: &'static Function,
    pub name: &'static CommandName,
    pub queue: Arc<Queue>,
    pub each_ns: u64,
    pub work: WorkSize,
    pub magnitude: Magnitude,
}

/// What a launch needs no lock for. Only the thread that owns the sampler writes it.
#[derive(Default)]
pub struct Counters {
    /// Commands until the next one that is timed.
    to_leave_out: AtomicU64,
    launches: Counter,
}

/// The address of a thread's state, the id of a function, and what it launches.
pub type Launch = (usize, u32, Kind);

thread_local! {
    static RECENT: [Cell<Option<(Launch, &'static Counters)>>; SLOTS] = const { [const { Cell::new(None) }; SLOTS] };
}

impl Samplers {
    /// Picks one of each stride of commands, at random, so that no period can hide a kernel. Also gives
    /// how many it stands for. `stride` is asked for the next one's length at each that is picked.
    #[inline]
    pub fn choose(&mut self, key: Kind, stride: impl FnOnce(&mut Pace) -> u64) -> (Selection, u32) {
        let (mut selection, rivals) = (Selection::Timed, self.all.len());
        let sampler = self.all.entry(key).or_insert_with(|| {
            selection = Selection::First;
            Sampler {
                counters: Box::leak(Box::default()),
                after_chosen: 0,
                wants_extra: false,
                pace: Pace {
                    stride: 1,
                    count: 1,
                    ..Pace::default()
                },
                example: None,
                told: 0,
            }
        });
        if std::mem::take(&mut sampler.wants_extra) {
            return (Selection::Timed, 1);
        }
        if take_one(&sampler.counters.to_leave_out) {
            return (Selection::LeftOut, 0);
        }
        sampler.pace.rivals = rivals.max(1);
        let next = stride(&mut sampler.pace);
        let chosen = self.random.u64(..next);
        sampler.pace.gap = sampler.after_chosen + chosen + 1;
        sampler
            .counters
            .to_leave_out
            .store(sampler.pace.gap - 1, Relaxed);
        sampler.after_chosen = next - 1 - chosen;
        sampler.pace.count += next;
        (
            selection,
            std::mem::replace(&mut sampler.pace.stride, next) as u32,
        )
    }

    /// Of `most` kinds at random, if more have come since the last time.
    #[cold]
    pub fn time_next_of_each(&mut self, most: usize) {
        let is_due = |sampler: &&mut Sampler| sampler.pace.stride > 1 && !sampler.wants_extra;
        let most = most.min(self.all.len());
        for sampler in (self.random).choose_multiple(self.all.values_mut().filter(is_due), most) {
            sampler.wants_extra = true;
            sampler.counters.launches.allow(0);
        }
    }

    /// Lets some further launches be only counted, for which this one will stand. Returns how many the last stood for.
    pub fn count_next(
        &mut self,
        launch: Launch,
        example: Example,
        consumer: &mut impl Consumer,
    ) -> u64 {
        let Some(sampler) = self.all.get_mut(&launch.2) else {
            return 0;
        };
        let count = sampler.tell_counted(consumer);
        sampler.example = Some(example);
        let launches = &sampler.counters.launches;
        launches.allow(next_run(&mut self.random, sampler.told));
        RECENT.with(|slots| slots[slot_of(launch)].set(Some((launch, sampler.counters))));
        count
    }

    /// As [`Samplers::count_next`], for the one `function` that sets arguments.
    pub fn count_next_arguments(
        &mut self,
        (counter, function): (&'static Counter, &'static Function),
        each_ns: u64,
        consumer: &mut impl Consumer,
    ) {
        let calls = (self.arguments).get_or_insert_with(|| CountedCalls::new(counter, function));
        calls.count_next(&mut self.random, each_ns, consumer);
    }

    /// What stands for the length of a call that sets an argument now.
    pub fn argument_ns(&self) -> u64 {
        self.arguments.as_ref().map_or(0, |calls| calls.each_ns)
    }

    pub fn tell_counted(&mut self, consumer: &mut impl Consumer) {
        if let Some(calls) = &mut self.arguments {
            calls.tell(consumer);
        }
        self.all
            .values_mut()
            .for_each(|sampler| _ = sampler.tell_counted(consumer));
    }
}

impl Sampler {
    fn tell_counted(&mut self, consumer: &mut impl Consumer) -> u64 {
        let count = self.counters.launches.take_news(&mut self.told);
        if let (
            1..,
            &Some(Example {
                function,
                name,
                ref queue,
                each_ns,
                work,
                magnitude,
            }),
        ) = (count, &self.example)
        {
            consumer.consume(&Record::Counted(&Counted {
                function,
                name,
                queue,
                count,
                each_ns,
                work,
                magnitude,
            }));
        }
        count
    }
}

impl Counters {
    /// `Some` if this launch is to be left out, and need only be counted.
    #[inline(always)]
    pub fn for_launch(launch: Launch) -> Option<&'static Self> {
        let slot = slot_of(launch);
        let (known, counters) = RECENT.try_with(|slots| slots[slot].get()).ok()??;
        (known == launch && counters.launches.take_turn() && take_one(&counters.to_leave_out))
            .then_some(counters)
    }

    #[inline]
    pub fn count(&self) {
        self.launches.count();
    }
}

#[inline]
fn slot_of((_, _, kind): Launch) -> usize {
    (5 * kind.device as usize + kind.name as usize + 13 * usize::from(kind.magnitude.0)) % SLOTS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_that_pays_for_some_extras_gets_that_many() {
        let mut samplers = Samplers::default();
        let launch_each = |samplers: &mut Samplers| {
            let kinds = (0..10).map(|name| Kind {
                device: 0,
                name,
                magnitude: Magnitude::default(),
            });
            let choices = kinds.map(|kind| samplers.choose(kind, |_| u32::MAX.into()));
            choices.filter(|&(_, weight)| weight == 1).count()
        };
        assert_eq!(launch_each(&mut samplers), 10);
        for (most, extras) in [(3, 3), (0, 0), (usize::MAX, 10)] {
            samplers.time_next_of_each(most);
            assert_eq!(launch_each(&mut samplers), extras);
        }
    }
}
