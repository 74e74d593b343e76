//! Picks one command from each stride of its kind, on one thread.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use record::time::HostTime;
use record::{CommandName, Magnitude, Queue, Selection};
use rustc_hash::FxHashMap;

use super::Choice;
use super::budget::{Demand, Lengths};
use super::counting::{Examples, Gap};

/// Beyond this many, all samples start again, so that ever new kernels take no more memory.
pub const MAX_KINDS: usize = 1 << 13;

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

#[derive(Default)]
pub struct Samplers {
    all: FxHashMap<Kind, Sampler>,
    pub examples: Examples,
}

#[derive(Default)]
struct Sampler {
    gap: Arc<Gap>,
    /// How many of its stride come after the next one that is timed.
    after_chosen: u64,
    history: History,
}

/// How one kind's commands have come.
#[derive(Default)]
pub struct History {
    stride: u64,
    /// Until the end of that stride.
    count: u64,
    /// When the last was picked, and how many it is from that to the next.
    picked: HostTime,
    pub gap: u64,
    kinds: usize,
}

impl History {
    /// For one that is picked `now`.
    pub fn demand(&mut self, now: HostTime, lengths: Lengths, cost_ns: u64) -> Demand {
        let since = now.since(std::mem::replace(&mut self.picked, now));
        Demand {
            lengths,
            count: self.count,
            period_ns: since as f64 / self.gap.max(1) as f64,
            cost_ns,
            kinds: self.kinds,
        }
    }
}

impl Samplers {
    /// It picks at random, so that no period can hide a kernel. `stride` is asked for the next one's length at
    /// each that is picked.
    #[inline(always)]
    pub fn choose(&mut self, kind: Kind, stride: impl FnOnce(&mut History) -> u64) -> Choice {
        match self.all.get(&kind) {
            Some(Sampler { gap, .. }) if gap.leaves_out() => Choice::LEFT_OUT,
            Some(Sampler { gap, .. }) if gap.wants_extra.swap(false, Relaxed) => Choice::TIMED,
            _ => self.pick(kind, stride),
        }
    }

    #[inline(never)]
    fn pick(&mut self, kind: Kind, stride: impl FnOnce(&mut History) -> u64) -> Choice {
        if self.all.len() >= MAX_KINDS {
            self.all.clear();
        }
        let kinds = self.all.len().max(1);
        let sampler = self.all.entry(kind).or_default();
        let (history, mut selection) = (&mut sampler.history, Selection::Timed);
        if history.count == 0 {
            (selection, history.stride, history.count) = (Selection::First, 1, 1);
        }
        history.kinds = kinds;
        let next = stride(history);
        let chosen = self.examples.random.u64(..next);
        (history.gap, history.count) = (sampler.after_chosen + chosen + 1, history.count + next);
        sampler.gap.to_leave_out.store(history.gap - 1, Relaxed);
        sampler.after_chosen = next - 1 - chosen;
        Choice {
            selection,
            weight: std::mem::replace(&mut history.stride, next) as u32,
        }
    }

    /// Of `most` kinds at random, if more have come since the last time.
    #[cold]
    pub fn time_next_of_each(&mut self, most: usize) {
        let is_due = |its: &&Sampler| its.history.stride > 1 && !its.gap.wants_extra.load(Relaxed);
        let (due, most) = (self.all.values().filter(is_due), most.min(self.all.len()));
        for sampler in self.examples.random.choose_multiple(due, most) {
            sampler.gap.wants_extra.store(true, Relaxed);
        }
    }

    pub fn gap_of(&self, kind: Kind) -> Option<Arc<Gap>> {
        Some(self.all.get(&kind)?.gap.clone())
    }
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
            choices.filter(|choice| choice.weight == 1).count()
        };
        assert_eq!(launch_each(&mut samplers), 10);
        for (most, extras) in [(3, 3), (0, 0), (usize::MAX, 10)] {
            samplers.time_next_of_each(most);
            assert_eq!(launch_each(&mut samplers), extras);
        }
    }
}
