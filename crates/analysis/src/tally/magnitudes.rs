//! The total of one name's commands, from a sample of each magnitude.

use record::{Magnitude, Selection};

use super::estimate::Weighted;
use crate::summary::sum;

#[derive(Debug, Default)]
pub struct Magnitudes(Vec<(Magnitude, Sample)>);

#[derive(Clone, Copy, Debug, Default)]
struct Sample {
    left_out: u64,
    /// Those that are [`Selection::First`].
    first: Timed,
    rest: Timed,
}

#[derive(Clone, Copy, Debug, Default)]
struct Timed {
    count: u64,
    total_ns: u64,
    weighted: Weighted,
}

impl Magnitudes {
    pub fn add_left_out(&mut self, magnitude: Magnitude) {
        self.of(magnitude).left_out += 1;
    }

    pub fn add_time(&mut self, command: &record::Timed<'_>, ns: u64) {
        let sample = self.of(command.magnitude);
        let timed = match command.selection {
            Selection::First => &mut sample.first,
            _ => &mut sample.rest,
        };
        (timed.count, timed.total_ns) = (sum([timed.count, 1]), sum([timed.total_ns, ns]));
        timed.weighted.add(command.weight, ns);
    }

    pub fn has_left_out(&self) -> bool {
        self.0.iter().any(|(_, sample)| sample.left_out > 0)
    }

    /// An estimate for so many that were left out, of this magnitude if it is known.
    pub fn time_of(&self, count: u64, magnitude: Option<Magnitude>) -> u64 {
        let its = self.0.iter().find(|(its, _)| Some(*its) == magnitude);
        its.and_then(|(_, sample)| sample.time_of(count))
            .or_else(|| self.pooled().time_of(count))
            .unwrap_or(0)
    }

    /// That of the magnitude which was sampled most thinly.
    pub fn timed_share(&self) -> f64 {
        let sampled = self.0.iter().filter(|(_, sample)| sample.left_out > 0);
        let shares = sampled.map(|(_, sample)| sample.rest.weighted.timed_share());
        shares.fold(1.0, f64::min)
    }

    pub fn total_ns(&self) -> u64 {
        sum(self.0.iter().map(|(_, sample)| self.total_of(sample)))
    }

    /// Half the 95% interval of that. A magnitude with too few times may be off by all of its total.
    pub fn error_ns(&self) -> u64 {
        let error = |sample: &Sample| {
            let (rest, left_out) = (&sample.rest, sample.left_out);
            let error = rest.weighted.error_ns(rest.count, left_out);
            u128::from(error.unwrap_or_else(|| self.total_of(sample))).pow(2)
        };
        let samples = self.0.iter().map(|(_, sample)| sample);
        let squares = samples.filter(|sample| sample.left_out > 0).map(error);
        squares.fold(0, u128::saturating_add).isqrt() as u64
    }

    fn total_of(&self, sample: &Sample) -> u64 {
        let Sample {
            first,
            rest,
            left_out,
        } = sample;
        let others_ns = match left_out {
            0 => Some(rest.total_ns),
            _ => sample.time_of(sum([rest.count, *left_out])),
        };
        let others_ns = others_ns.unwrap_or_else(|| self.time_of(*left_out, None));
        sum([first.total_ns, others_ns])
    }

    fn pooled(&self) -> Sample {
        let mut all = Sample::default();
        self.0.iter().for_each(|(_, sample)| all.merge(sample));
        all
    }

    fn of(&mut self, magnitude: Magnitude) -> &mut Sample {
        let index = self.0.iter().position(|(its, _)| *its == magnitude);
        let index = index.unwrap_or_else(|| {
            self.0.push((magnitude, Sample::default()));
            self.0.len() - 1
        });
        &mut self.0[index].1
    }
}

impl Sample {
    /// A first command stands only for itself, unless no other was timed.
    fn time_of(&self, count: u64) -> Option<u64> {
        let timed = [&self.rest, &self.first]
            .into_iter()
            .find(|its| its.count > 0)?;
        Some(timed.weighted.time_of(count))
    }

    fn merge(&mut self, other: &Self) {
        self.left_out = sum([self.left_out, other.left_out]);
        for (own, other) in [
            (&mut self.first, &other.first),
            (&mut self.rest, &other.rest),
        ] {
            own.count = sum([own.count, other.count]);
            own.total_ns = sum([own.total_ns, other.total_ns]);
            own.weighted.merge(&other.weighted);
        }
    }
}
