//! Measures one saved launch with other work-group sizes and options.

use std::fmt;
use std::time::{Duration, Instant};

use itertools::{Itertools, chain};

use crate::candidates::{Candidates, Limits};
use crate::gain::{Gain, LEAST_GAIN};
use crate::survey::Target;

const FINALISTS: usize = 3;
const ROUNDS: usize = 7;
/// How often noise may pass for a gain, for each finalist. The whole program has to show the gain too.
const CHANCE: f64 = 0.01;
/// A short kernel is repeated until it has run about so long.
const TIME_OF_TRIAL_NS: u64 = 2_000_000;
const MAX_REPEATS: u64 = 5;
/// The search ends when so many sizes in a row, and so much time, have brought nothing.
const PATIENCE: (usize, Duration) = (12, Duration::from_secs(3));
/// A size that takes this much longer than the program's own is given up. A driver may compile for each.
const TIME_TO_COMPILE: Duration = Duration::from_secs(10);
/// The first of these whose outputs are within the tolerance is measured.
const FAST_MATHS: [&str; 2] = ["-cl-fast-relaxed-math", "-cl-mad-enable"];

#[derive(Clone, Copy, Debug, Default)]
pub struct Trial<'a> {
    /// Empty to let the driver choose.
    pub local: &'a [u64],
    /// A build option besides the program's own.
    pub option: Option<&'a str>,
    pub repeats: u64,
    pub compares_outputs: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    OutputsDiffer,
    OutOfTime,
    Refused(String),
    Crashed(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        to.write_str(match self {
            Self::OutputsDiffer => "its outputs change with the size",
            Self::OutOfTime => "its share of the time ran out, and a longer --time-limit may help",
            Self::Refused(cause) | Self::Crashed(cause) => cause,
        })
    }
}

/// Something that runs a saved launch.
pub trait Bench {
    /// They are known once it has run.
    fn limits(&self) -> Limits;

    /// The time of each repeat.
    fn run(&mut self, trial: Trial<'_>, deadline: Instant) -> Result<Vec<u64>, Failure>;
}

pub struct Search<'a, B> {
    bench: &'a mut B,
    target: &'a Target,
    deadline: Instant,
    own_ns: u64,
    /// How long a trial of the program's own size took, with all that goes with it.
    own_took: Duration,
    /// How many other sizes ran, and whether the time ended before the search did.
    pub tried: usize,
    pub is_cut_short: bool,
}

impl<'a, B: Bench> Search<'a, B> {
    /// It fails unless the launch, as it is, gives the saved outputs.
    pub fn new(bench: &'a mut B, target: &'a Target, deadline: Instant) -> Result<Self, Failure> {
        let mut search = Self {
            bench,
            target,
            deadline,
            own_ns: u64::MAX,
            own_took: Duration::ZERO,
            tried: 0,
            is_cut_short: false,
        };
        search.own_ns = search.time(&target.kernel.local, None, true)?;
        let began = Instant::now();
        search.own_ns = search.time(&target.kernel.local, None, false)?;
        search.own_took = began.elapsed();
        Ok(search)
    }

    /// The size that is fastest beyond the noise. One that changes the outputs, or crashes, shows that no size is safe.
    pub fn best_size(&mut self) -> Result<Option<(Vec<u64>, Gain)>, Failure> {
        let finalists = self.finalists()?;
        let own = &self.target.kernel.local;
        let sizes = chain!([own], &finalists).collect_vec();
        let mut times = vec![Vec::new(); sizes.len()];
        // They take turns, so that a change in the machine's speed hits all alike.
        for round in (0..ROUNDS).take_while(|_| !finalists.is_empty()) {
            let measured = sizes.iter().map(|size| self.time(size, None, round < 2));
            match measured.collect::<Result<Vec<_>, _>>() {
                Ok(all) => times.iter_mut().zip(all).for_each(|(to, ns)| to.push(ns)),
                Err(Failure::OutOfTime) => {
                    self.is_cut_short = true;
                    break;
                }
                Err(failure) => return Err(failure),
            }
        }
        let gains = finalists.iter().zip(&times[1..]).filter_map(|(size, its)| {
            let gain = Gain::of(&times[0], its, CHANCE).filter(|gain| gain.is_real())?;
            Some((size.clone(), gain))
        });
        let worth = |(size, gain): &(Vec<u64>, Gain)| self.time_left(size, 1.0 / gain.factor());
        Ok(gains.min_by(|one, other| worth(one).total_cmp(&worth(other))))
    }

    /// A build option that makes it faster in groups of `local`.
    pub fn best_option(&mut self, local: &[u64]) -> Option<(&'static str, Gain)> {
        let mut times = |option| -> Option<Vec<u64>> {
            let times = (0..ROUNDS).map(|round| self.time(local, option, round == 0).ok());
            times.collect()
        };
        let before = times(None)?;
        let mut options = FAST_MATHS.into_iter();
        let (option, after) = options.find_map(|its| Some((its, times(Some(its))?)))?;
        Some((option, Gain::of(&before, &after, CHANCE)?)).filter(|(_, gain)| gain.is_real())
    }

    fn finalists(&mut self) -> Result<Vec<Vec<u64>>, Failure> {
        let (target, limits) = (self.target, self.bench.limits());
        let mut candidates = Candidates::new(&target.global, &limits, &target.kernel.local, 1.0);
        let (began, left) = (
            Instant::now(),
            self.deadline.saturating_duration_since(Instant::now()),
        );
        let for_finals = self.own_took * (ROUNDS * (FINALISTS + 1)) as u32;
        let end = began + left - for_finals.clamp(left / 5, left / 2);
        let (mut best, mut last_gain) = (1.0, (0, began));
        while let Some(size) = candidates.take() {
            self.is_cut_short = Instant::now() >= end;
            let is_stale =
                self.tried - last_gain.0 >= PATIENCE.0 && last_gain.1.elapsed() > PATIENCE.1;
            if self.is_cut_short || is_stale {
                break;
            }
            let ratio = match self.ratio(&size, best) {
                Ok(ratio) => ratio,
                Err(Failure::Refused(_) | Failure::OutOfTime) => continue,
                Err(failure) => return Err(failure),
            };
            self.tried += 1;
            let time = self.time_left(&size, ratio);
            if time * LEAST_GAIN < best {
                last_gain = (self.tried, Instant::now());
            }
            best = time.min(best);
            candidates.note(size, time);
        }
        Ok(candidates
            .faster_than(1.0 / LEAST_GAIN)
            .take(FINALISTS)
            .collect())
    }

    /// A size's time as a share of the program's own. One that is far behind runs only once.
    fn ratio(&mut self, local: &[u64], best: f64) -> Result<f64, Failure> {
        let once = Trial {
            local,
            repeats: 1,
            ..Trial::default()
        };
        let give_up = Instant::now() + TIME_TO_COMPILE + self.own_took * 3;
        let mut ns = median(self.bench.run(once, give_up.min(self.deadline))?)?;
        let own_ns = self.own_ns.max(1) as f64;
        if ns < TIME_OF_TRIAL_NS || (ns as f64) < 2.0 * best * own_ns {
            ns = self
                .time(local, None, false)
                .map_or(ns, |again| again.min(ns));
        }
        Ok(ns.max(1) as f64 / own_ns)
    }

    /// The share of the target's time that remains if `local` takes `ratio` of it in the launches that it divides.
    fn time_left(&self, local: &[u64], ratio: f64) -> f64 {
        1.0 - self.target.coverage(local) * (1.0 - ratio)
    }

    /// The median of a few repeats.
    fn time(
        &mut self,
        local: &[u64],
        option: Option<&str>,
        compares_outputs: bool,
    ) -> Result<u64, Failure> {
        let trial = Trial {
            local,
            option,
            repeats: (TIME_OF_TRIAL_NS / self.own_ns.max(1)).clamp(1, MAX_REPEATS),
            compares_outputs,
        };
        median(self.bench.run(trial, self.deadline)?)
    }
}

fn median(mut times: Vec<u64>) -> Result<u64, Failure> {
    times.sort_unstable();
    let median = times.get(times.len().saturating_sub(1) / 2).copied();
    median.ok_or_else(|| Failure::Refused("the driver gave no time".into()))
}

#[cfg(test)]
mod tests;
