//! `--sample`: which commands are timed.
//!
//! Reading the clock and taking a lock cost a twentieth of a tiny launch. So where nothing but the
//! summary is kept, most launches that are left out are only counted, and the call before them
//! stands for their duration.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::tallies::CommandKey;

/// Up to this many launches in a row go unclocked. The number varies, so that it fits no period.
const MAX_UNCLOCKED: u64 = 64;
const SLOTS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    First,
    Timed,
    Skipped,
}

/// What may be spent with no lock. Only the thread that owns the sampler writes it.
#[derive(Debug, Default)]
pub struct Allowance {
    /// Commands until the next one that is timed.
    skips: AtomicU64,
    may_go_unclocked: AtomicU64,
    unclocked: AtomicU64,
}

/// One thread's sampler of one command name on one device.
#[derive(Default)]
pub struct Sampler {
    allowance: Option<&'static Allowance>,
    /// How many of the current N come after the one that is timed.
    after_chosen: u64,
    /// The function and the duration of the call that stands for the unclocked ones.
    stand_in: (usize, u64),
}

/// The addresses of a thread's state and of a function, and a command's key.
pub type Launch = (usize, usize, CommandKey);

thread_local! {
    static ALLOWANCES: [Cell<Option<(Launch, &'static Allowance)>>; SLOTS] =
        const { [const { Cell::new(None) }; SLOTS] };
}

impl Sampler {
    /// Picks one of every `sample` commands, at random, so that no period can hide a kernel.
    #[inline]
    pub fn choose(&mut self, sample: u64, random: &mut fastrand::Rng) -> Choice {
        let choice = self.allowance.map_or(Choice::First, |_| Choice::Timed);
        let allowance = *self
            .allowance
            .get_or_insert_with(|| Box::leak(Box::default()));
        if take_one(&allowance.skips) {
            return Choice::Skipped;
        }
        let chosen = random.u64(..sample);
        allowance.skips.store(self.after_chosen + chosen, Relaxed);
        self.after_chosen = sample - 1 - chosen;
        choice
    }

    /// Lets some further launches go unclocked, for which this `call`, a function's number and a
    /// duration, will stand. Returns what [`Sampler::unclocked`] did until now.
    pub fn allow(
        &mut self,
        launch: Launch,
        call: (usize, u64),
        random: &mut fastrand::Rng,
    ) -> Unclocked {
        let earlier = self.unclocked();
        if let Some(allowance) = self.allowance {
            self.stand_in = call;
            allowance.unclocked.store(0, Relaxed);
            allowance
                .may_go_unclocked
                .store(random.u64(..=MAX_UNCLOCKED), Relaxed);
            ALLOWANCES.with(|slots| slots[slot_of(launch)].set(Some((launch, allowance))));
        }
        earlier
    }

    pub fn unclocked(&self) -> Unclocked {
        let count = self
            .allowance
            .map_or(0, |allowance| allowance.unclocked.load(Relaxed));
        Unclocked {
            count,
            function: self.stand_in.0,
            each_ns: self.stand_in.1,
        }
    }
}

/// Launches that were counted and nothing else.
#[derive(Clone, Copy)]
pub struct Unclocked {
    pub count: u64,
    pub function: usize,
    pub each_ns: u64,
}

impl Allowance {
    /// `Some` if this launch is to be left out, and may go unclocked.
    #[inline]
    pub fn spend_on(launch: Launch) -> Option<&'static Self> {
        let (known, allowance) = ALLOWANCES.with(|slots| slots[slot_of(launch)].get())?;
        (known == launch && take_one(&allowance.may_go_unclocked) && take_one(&allowance.skips))
            .then_some(allowance)
    }

    #[inline]
    pub fn count_launch(&self) {
        self.unclocked
            .store(self.unclocked.load(Relaxed) + 1, Relaxed);
    }
}

#[inline]
fn slot_of((_, _, (device, name)): Launch) -> usize {
    (device.wrapping_mul(5).wrapping_add(name)) as usize % SLOTS
}

#[inline]
fn take_one(counter: &AtomicU64) -> bool {
    let left = counter.load(Relaxed).checked_sub(1);
    left.inspect(|&left| counter.store(left, Relaxed)).is_some()
}
