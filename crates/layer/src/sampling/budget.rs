//! `--overhead`: how many commands the next timed one is to stand for.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use record::time::{HostTime, MILLISECOND};

/// The rest is for our start, our end, and the error of our own figures.
const SPENT_SHARE: f64 = 0.75;
/// Of that, this much goes to timing even where counting takes it all, or the totals would be worthless.
const LEAST_SHARE: f64 = 0.2;
/// What is saved up is spent over a sixteenth of the run so far, and no faster than this.
const SHORTEST_HORIZON: f64 = 20.0 * MILLISECOND as f64;
/// Where the budget allows, a total's standard error is kept below this.
const WANTED_ERROR: f64 = 0.004;
/// The lengths so far may hide rare ones, so they are taken to vary by at least this much.
const LEAST_VARIATION: f64 = 0.1;
/// Fewer tell nothing of how they vary.
const FEWEST_LENGTHS: f64 = 30.0;
/// How much of what a long wait earns may go to finding out what has become long.
const SEARCHING_SHARE: f64 = 0.1;

#[derive(Debug)]
pub struct Budget {
    /// The part of the time that we may take.
    share: f64,
    began: HostTime,
    spent_ns: AtomicU64,
}

/// Those of one name's timed commands, but for the first. Each weighs as many as it stands for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lengths {
    count: f64,
    weights: f64,
    total: f64,
    squares: f64,
}

/// What one thread knows of one name's commands.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub lengths: Lengths,
    pub count: u64,
    /// The time from one to the next, lately.
    pub period_ns: f64,
    /// What timing one costs.
    pub cost_ns: u64,
    /// How many kinds of command the thread is enqueueing.
    pub kinds: usize,
}

impl Lengths {
    pub fn add(&mut self, ns: u64, weight: u32) {
        let (ns, weight) = (ns as f64, f64::from(weight));
        self.count += 1.0;
        self.weights += weight;
        self.total += weight * ns;
        self.squares += weight * ns * ns;
    }
}

impl Budget {
    pub fn new(ppm: u32, began: HostTime) -> Option<Self> {
        let share = f64::from(ppm) / 1e6 * SPENT_SHARE;
        (ppm > 0).then(|| Self {
            share: share / (1.0 + share),
            began,
            spent_ns: 0.into(),
        })
    }

    pub fn spend(&self, ns: u64) {
        self.spent_ns.fetch_add(ns, Relaxed);
    }

    /// How many extra commands a wait of this length pays for.
    #[inline]
    pub fn extras_after(&self, wait_ns: u64, cost_ns: u64) -> usize {
        (wait_ns as f64 * self.share * SEARCHING_SHARE / cost_ns as f64) as usize
    }

    pub fn stride(&self, now: HostTime, demand: Demand) -> u64 {
        let Demand { lengths, count, .. } = demand;
        let (cost, kinds) = (demand.cost_ns as f64, demand.kinds as f64);
        let mean = lengths.total / lengths.weights.max(1.0);
        if cost <= self.share * mean {
            return 1;
        }
        let elapsed = now.since(self.began) as f64;
        let saved = (self.share * elapsed - self.spent_ns.load(Relaxed) as f64).max(0.0);
        let rate = (saved / (elapsed / 16.0).max(SHORTEST_HORIZON)).max(LEAST_SHARE * self.share);
        let affordable = cost * kinds / (rate * demand.period_ns.max(1.0));
        let stride = if lengths.count < FEWEST_LENGTHS {
            // They may yet turn out long, and the program not wait for thousands more.
            let has_saved_enough = saved > cost * FEWEST_LENGTHS * kinds;
            if has_saved_enough { 1.0 } else { affordable }
        } else {
            let variance = (lengths.squares / lengths.weights / mean.powi(2) - 1.0)
                .max(LEAST_VARIATION.powi(2));
            let exact_enough = count as f64 * WANTED_ERROR.powi(2) / variance;
            // Time that was saved elsewhere goes into a busy loop only for the sake of its total.
            let unnoticed = cost / (self.share * mean.max(1.0));
            affordable.max(exact_enough.min(unnoticed))
        };
        // No stride outweighs all before it.
        (stride.ceil() as u64).clamp(1, count.clamp(1, u32::MAX.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COST: u64 = 10_000;

    /// Launches kernels of these lengths in turn, each taking at least 5 µs, under a budget of 2%.
    /// Returns how many of each were timed, and the overhead.
    fn simulate(kernels: &[u64], rounds: u64, counting_ns: u64) -> (Vec<u64>, f64) {
        let budget = Budget::new(20_000, HostTime(0)).unwrap();
        let mut states = vec![(Lengths::default(), 0, 0); kernels.len()];
        let (round_ns, mut now) = (kernels.iter().map(|&ns| ns.max(5_000)).sum::<u64>(), 0);
        for round in 0..rounds {
            for (&length, (lengths, next, timed)) in kernels.iter().zip(&mut states) {
                let cost = counting_ns + if round == *next { COST } else { 0 };
                budget.spend(cost);
                now += length.max(5_000) + cost;
                if round == *next {
                    lengths.add(length, 1);
                    *timed += 1;
                    let demand = Demand {
                        lengths: *lengths,
                        count: round + 1,
                        period_ns: round_ns as f64,
                        cost_ns: COST,
                        kinds: kernels.len(),
                    };
                    *next += budget.stride(HostTime(now as i64), demand);
                }
            }
        }
        (
            states.iter().map(|state| state.2).collect(),
            now as f64 / (round_ns * rounds) as f64 - 1.0,
        )
    }

    #[test]
    fn long_commands_are_all_timed_and_short_ones_get_what_is_left() {
        for kernels in [
            &[2_000][..],
            &[1_000_000],
            &[2_000, 30_000, 1_000_000],
            &[2_000; 20],
        ] {
            let (timed, overhead) = simulate(kernels, 50_000, 20);
            assert!(overhead <= 0.02, "{kernels:?}: {overhead}");
            for (&length, timed) in kernels.iter().zip(timed) {
                assert!(
                    if length == 1_000_000 {
                        timed == 50_000
                    } else {
                        timed > 100
                    },
                    "{kernels:?}: {timed}"
                );
            }
        }
    }

    #[test]
    fn a_few_are_timed_even_where_counting_takes_it_all() {
        let (timed, _) = simulate(&[2_000], 50_000, 500);
        assert!((60..120).contains(&timed[0]), "{timed:?}");
    }
}
