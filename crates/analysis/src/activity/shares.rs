//! How one device's time divides into states.

use super::log::{STATES, State};
use crate::bins::{Bin, Bins};
use crate::stretches::Stretches;
use crate::summary::{Breakdown, Series};

/// For each state, the time in which it or an earlier one held.
type Covered = [u64; STATES];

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
    pub fn add(&mut self, (swept, horizon): (u64, u64), states: [&Stretches; STATES]) -> u64 {
        self.bins.at(horizon);
        let (width, mut covered, mut corrected) = (self.bins.width_ns(), Stretches::default(), 0);
        for (state, stretches) in states.into_iter().enumerate() {
            covered.add(stretches);
            let unbroken = &mut self.unbroken_since[state];
            corrected = 0;
            for (start, bin) in self.bins.iter_mut() {
                let end = start.saturating_add(width);
                if let late @ 1.. = covered.within((start, end.min(*unbroken))) {
                    let left = (end.min(swept) - start).saturating_sub(bin[state]);
                    let taken = u128::from(left) * u128::from(late)
                        / u128::from(end.min(*unbroken) - start);
                    bin[state] += taken as u64;
                    corrected += taken as u64;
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
        let part = |bin: &Covered, state: State| {
            let before = (state as usize)
                .checked_sub(1)
                .map_or(0, |before| bin[before]);
            bin[state as usize] - before
        };
        let total = self
            .bins
            .all
            .iter()
            .copied()
            .fold(Covered::default(), Bin::joined);
        let series = |state| Series {
            step_ns: self.bins.width_ns(),
            values: self.bins.all.iter().map(|bin| part(bin, state)).collect(),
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
            other_calls_ns: part(&total, State::Calling),
            kernels_over_time: series(State::Kernel),
            transfers_over_time: series(State::Transfer),
            ..Breakdown::default()
        }
    }
}
