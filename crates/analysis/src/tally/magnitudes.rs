//! The total of one name's commands, from a sample of each magnitude.

use record::{Magnitude, Selection, Timed};
use rustc_hash::FxHashMap;

use super::estimate::Weighted;
use crate::summary::sum;

#[derive(Debug, Default)]
pub struct Magnitudes {
    each: FxHashMap<Magnitude, Sample>,
    /// All together, which stand in for a magnitude of which none was timed.
    pooled: Sample,
}

#[derive(Debug, Default)]
struct Sample {
    left_out: u64,
    /// Those that are [`Selection::First`].
    first: Weighted,
    rest: Weighted,
}

impl Magnitudes {
    pub fn add_left_out(&mut self, magnitude: Magnitude) {
        self.each.entry(magnitude).or_default().left_out += 1;
    }

    pub fn add_time(&mut self, command: &Timed<'_>, ns: u64) {
        let own = self.each.entry(command.magnitude).or_default();
        for sample in [own, &mut self.pooled] {
            match command.selection {
                Selection::First => sample.first.add(command.weight, ns),
                _ => sample.rest.add(command.weight, ns),
            }
        }
    }

    pub fn has_left_out(&self) -> bool {
        self.sampled().next().is_some()
    }

    /// An estimate for so many that were left out, of this magnitude if it is known.
    pub fn time_of(&self, count: u64, magnitude: Option<Magnitude>) -> u64 {
        let own = magnitude.and_then(|its| self.each.get(&its)?.time_of(count));
        own.or_else(|| self.pooled.time_of(count)).unwrap_or(0)
    }

    /// How likely a command was to be timed, in the magnitude which was sampled most thinly.
    pub fn timed_share(&self) -> f64 {
        let shares = self.sampled().map(|sample| sample.rest.timed_share());
        shares.fold(1.0, f64::min)
    }

    pub fn total_ns(&self) -> u64 {
        sum(self.each.values().map(|sample| self.total_of(sample)))
    }

    /// Half the 95% interval of that. A magnitude with too few times may be off by all of its total.
    pub fn error_ns(&self) -> u64 {
        let errors = self.sampled().map(|its| {
            let error = its.rest.error_ns(its.rest.count, its.left_out);
            error.unwrap_or_else(|| self.total_of(its)) as f64
        });
        errors.fold(0.0, f64::hypot) as u64
    }

    fn sampled(&self) -> impl Iterator<Item = &Sample> {
        self.each.values().filter(|sample| sample.left_out > 0)
    }

    fn total_of(&self, sample: &Sample) -> u64 {
        let others_ns = match sample.left_out {
            0 => Some(sample.rest.total_ns),
            left_out => sample.time_of(sample.rest.count + left_out),
        };
        let others_ns = others_ns.unwrap_or_else(|| self.time_of(sample.left_out, None));
        sum([sample.first.total_ns, others_ns])
    }
}

impl Sample {
    /// A first command stands only for itself, unless no other was timed.
    fn time_of(&self, count: u64) -> Option<u64> {
        (self.rest.time_of(count)).or_else(|| self.first.time_of(count))
    }
}
