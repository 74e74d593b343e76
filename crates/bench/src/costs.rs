//! From the blocks that the workload program timed to a variant's costs, in nanoseconds per launch.

use serde::Deserialize;

use crate::spread::{Estimate, median};
use crate::variant::Variant;

/// What one process measured.
#[derive(Deserialize)]
pub struct Round {
    /// Traced launches, with those that warmed up.
    pub launches: u64,
    profiler_cpu: f64,
    cycles: Vec<Cycle>,
}

#[derive(Deserialize)]
struct Cycle {
    untraced: Block,
    floor: Block,
    subject: Block,
}

#[derive(Deserialize)]
struct Block {
    wall: f64,
    /// Of every thread but the profiler's.
    cpu: f64,
    direct: f64,
}

pub struct Costs {
    pub wall: f64,
    pub cpu: f64,
    pub added_wall: Estimate,
    pub added_cpu: Estimate,
    /// The part of `added_cpu` that is in the profiler's own threads.
    pub background: f64,
    pub added_direct: Estimate,
    pub percent_over_untraced: Estimate,
}

impl Round {
    /// CPU clocks can tick more slowly than blocks pass, so their readings are only good in sum.
    fn mean(&self, figure: fn(&Cycle) -> f64) -> f64 {
        self.cycles.iter().map(figure).sum::<f64>() / self.cycles.len() as f64
    }
}

impl Costs {
    /// Of what each adds to the floor: wall time, CPU time and, for zones, direct time.
    pub fn ratios(&self, peer: &Self, variant: &Variant) -> String {
        let ratio = |figure: fn(&Self) -> Estimate| match figure(peer).value {
            cost if cost > 0.0 => format!("{:.2}", figure(self).value / cost),
            _ => "-".into(),
        };
        let mut ratios = vec![ratio(|it| it.added_wall), ratio(|it| it.added_cpu)];
        ratios.extend(variant.has_zones().then(|| ratio(|it| it.added_direct)));
        ratios.join("/")
    }

    pub fn of(rounds: &[&Round]) -> Self {
        let each =
            |figure: fn(&Round) -> f64| Estimate::of_each(rounds.iter().map(|it| figure(it)));
        Self {
            wall: paired(rounds, |it| it.subject.wall).value,
            cpu: each(|it| it.mean(|it| it.subject.cpu) + it.profiler_cpu).value,
            added_wall: paired(rounds, |it| it.subject.wall - it.floor.wall),
            added_cpu: each(|it| it.mean(|it| it.subject.cpu - it.floor.cpu) + it.profiler_cpu),
            background: median(rounds.iter().map(|it| it.profiler_cpu)),
            added_direct: paired(rounds, |it| it.subject.direct - it.floor.direct),
            percent_over_untraced: paired(rounds, |it| {
                100.0 * (it.subject.wall / it.untraced.wall - 1.0)
            }),
        }
    }
}

/// The wall time of an untraced launch, and of one at the floor.
pub fn baselines(rounds: &[&Round]) -> (Estimate, Estimate) {
    (
        paired(rounds, |it| it.untraced.wall),
        paired(rounds, |it| it.floor.wall),
    )
}

fn paired(rounds: &[&Round], figure: fn(&Cycle) -> f64) -> Estimate {
    Estimate::of(
        rounds
            .iter()
            .map(|round| round.cycles.iter().map(figure).collect()),
    )
}
