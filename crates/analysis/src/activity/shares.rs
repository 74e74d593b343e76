//! How one device's time divides into states.

use super::log::State;
use crate::bins::{Bin, Bins};
use crate::scaled;
use crate::stretches::{Stretch, Stretches};
use crate::summary::{Breakdown, OfWhich};

/// For each state, the time in which it or an earlier one held.
type Covered = [u64; State::Asleep as usize + 1];

impl Bin for Covered {
    fn joined(self, next: Self) -> Self {
        std::array::from_fn(|state| self[state] + next[state])
    }
}

#[derive(Clone, Debug, Default)]
pub struct Shares {
    bins: Bins<Covered>,
    /// For each state, since when the time that has been added is covered without a break.
    unbroken_since: Covered,
}

impl Shares {
    /// Adds the time from `swept` to `horizon`. Where in a bin earlier time was covered is no longer
    /// known, so what comes late for it takes its share of what was left.
    ///
    /// Returns how much of the program's own time that has turned out to be something else.
    pub fn add(&mut self, (swept, horizon): Stretch, states: &[(State, Stretch)]) -> u64 {
        self.bins.at(horizon);
        let (width, mut covered, mut corrected) = (self.bins.width_ns(), Stretches::default(), 0);
        for state in 0..self.unbroken_since.len() {
            let its = states.iter().filter(|its| its.0 as usize == state);
            covered.extend(horizon, its.map(|&(_, time)| time));
            let unbroken = &mut self.unbroken_since[state];
            for (index, bin) in (0..).zip(&mut self.bins.all) {
                let start: u64 = index * width;
                let end = start.saturating_add(width);
                if let late @ 1.. = covered.within((start, end.min(*unbroken))) {
                    let left = (end.min(swept) - start).saturating_sub(bin[state]);
                    let taken = scaled(left, late, end.min(*unbroken) - start);
                    bin[state] += taken;
                    corrected += if state == State::Calling as usize {
                        taken
                    } else {
                        0
                    };
                }
                bin[state] += covered.within((start.max(swept), end));
                bin[state] = bin[state].max(bin[state.saturating_sub(1)]);
            }
            *unbroken = match covered.last() {
                Some((start, end)) if end == horizon && start <= swept => start.min(*unbroken),
                Some((start, end)) if end == horizon => start,
                _ => horizon,
            };
        }
        corrected
    }

    /// It lacks the device, the wall time and the program's own code.
    pub fn breakdown(&self) -> Breakdown {
        Self::parts_of(self.bins.total())
    }

    /// The length of a step, and the breakdown of each.
    pub fn steps(&self) -> (u64, Vec<Breakdown>) {
        let steps = self.bins.all.iter().copied().map(Self::parts_of);
        (self.bins.width_ns(), steps.collect())
    }

    fn parts_of(total: Covered) -> Breakdown {
        let part = |bin: &Covered, state: State| match state as usize {
            0 => bin[0],
            state => bin[state] - bin[state - 1],
        };
        Breakdown {
            kernels_ns: part(&total, State::Kernel),
            transfers_ns: part(&total, State::Transfer),
            other_commands_ns: part(&total, State::OtherCommand),
            queued_ns: part(&total, State::Queued),
            unknown_ns: part(&total, State::Unknown),
            tracing_ns: part(&total, State::Tracing),
            building_ns: part(&total, State::Building),
            allocating_ns: part(&total, State::Allocating),
            other_calls_ns: part(&total, State::Contexts) + part(&total, State::Calling),
            of_which: OfWhich {
                contexts_ns: part(&total, State::Contexts),
                asleep_ns: part(&total, State::Asleep),
            },
            ..Breakdown::default()
        }
    }
}
