//! The work-group sizes to try, and their order.
//!
//! Some take a hundred times as long as the best, and a CPU driver compiles for each. So the search starts from
//! a few that lie far apart, and then goes where the times were short.

use itertools::Itertools;

/// How much slower than the best a size may be expected to be and still be tried, in doublings.
const HORIZON: f64 = 2.5;
/// What a doubling of one side is expected to cost, likewise.
const COST_OF_STEP: f64 = 0.75;

/// What the device allows the kernel.
#[derive(Clone, Debug)]
pub struct Limits {
    pub group: u64,
    pub sides: Vec<u64>,
}

pub struct Candidates {
    untried: Vec<Vec<u64>>,
    /// The last is next.
    starts: Vec<Vec<u64>>,
    /// With their times.
    tried: Vec<(Vec<u64>, f64)>,
}

impl Candidates {
    /// `own` is the program's size, which may be empty, and `own_time` its time.
    pub fn new(global: &[u64], limits: &Limits, own: &[u64], own_time: f64) -> Self {
        let sides_of = |(&size, &limit): (&u64, &u64)| sides(size, limit.min(limits.group));
        let all = global.iter().zip(&limits.sides).map(sides_of);
        let is_allowed = |size: &Vec<u64>| size.iter().product::<u64>() <= limits.group;
        let untried = all.multi_cartesian_product().filter(is_allowed);
        let starts: &[[u64; 3]] = match global.iter().filter(|&&size| size > 1).count() {
            ..=1 => &[[256; 3], [32; 3], [4; 3]],
            2 => &[[16, 16, 16], [128, 1, 1], [1, 128, 128], [4, 4, 4]],
            _ => &[[8, 8, 4], [128, 1, 1], [1, 128, 1], [1, 1, 64], [4, 2, 2]],
        };
        let within = |start: &[u64; 3]| start.iter().zip(global).map(|(&a, &b)| a.min(b)).collect();
        Self {
            untried: untried.filter(|size| size != own).collect(),
            starts: starts.iter().rev().map(within).collect(),
            tried: vec![(own.into(), own_time)],
        }
    }

    /// The most promising size, if any is still worth a try.
    pub fn take(&mut self) -> Option<Vec<u64>> {
        let start = self.starts.pop();
        let best = self.tried.iter().map(|its| its.1).fold(f64::MAX, f64::min);
        let expected = |size: &Vec<u64>| {
            let from = |(tried, time): &(Vec<u64>, f64)| {
                (time / best).log2() + COST_OF_STEP * distance(size, tried)
            };
            match &start {
                Some(start) => distance(size, start),
                None => self.tried.iter().map(from).fold(f64::MAX, f64::min),
            }
        };
        let costs = self.untried.iter().map(expected).enumerate();
        let (index, cost) = costs.min_by(|one, other| one.1.total_cmp(&other.1))?;
        (start.is_some() || cost <= HORIZON).then(|| self.untried.remove(index))
    }

    pub fn note(&mut self, size: Vec<u64>, time: f64) {
        self.tried.push((size, time));
    }

    /// Those that were faster than `time`, the fastest first.
    pub fn faster_than(self, time: f64) -> impl Iterator<Item = Vec<u64>> {
        let faster = self.tried.into_iter().skip(1).filter(|its| its.1 < time);
        let sorted = faster.sorted_by(|one, other| one.1.total_cmp(&other.1));
        sorted.map(|(size, _)| size)
    }
}

/// One divisor of `size` for each doubling: the power of two if there is one, or else the largest.
fn sides(size: u64, limit: u64) -> Vec<u64> {
    let divisors = (1..=limit.min(size)).filter(|side| size.is_multiple_of(*side));
    let doublings = divisors.chunk_by(|side| side.next_power_of_two());
    doublings
        .into_iter()
        .filter_map(|(_, all)| all.last())
        .collect()
}

/// In doublings. To move one from a side to another, which keeps the group as large, counts as one and a half.
fn distance(one: &[u64], other: &[u64]) -> f64 {
    if one.len() != other.len() {
        return f64::INFINITY;
    }
    let steps = || {
        one.iter()
            .zip(other)
            .map(|(&a, &b)| (a as f64 / b as f64).log2())
    };
    0.75 * steps().map(f64::abs).sum::<f64>() + 0.25 * steps().sum::<f64>().abs()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The best size that the search finds, and all that it tried.
    fn search(
        global: &[u64],
        own: &[u64],
        time: impl Fn(&[u64]) -> f64,
    ) -> (Vec<u64>, Vec<Vec<u64>>) {
        let limits = Limits {
            group: 256,
            sides: vec![1024, 1024, 64],
        };
        let (mut candidates, mut tried) =
            (Candidates::new(global, &limits, own, time(own)), vec![]);
        while let Some(size) = candidates.take() {
            candidates.note(size.clone(), time(&size));
            tried.push(size);
        }
        (candidates.faster_than(f64::MAX).next().unwrap(), tried)
    }

    #[test]
    fn the_best_size_is_found_wherever_it_lies_without_trying_all() {
        for best in [[1, 256], [8, 4], [256, 1], [1, 1], [2, 32]] {
            let time = |size: &[u64]| distance(size, &best).exp2();
            let (found, tried) = search(&[1024, 1024], &[32, 8], time);
            assert_eq!(found, best);
            assert!(tried.len() < 30, "{tried:?}");
        }
    }

    #[test]
    fn only_sizes_that_divide_and_fit_are_tried() {
        let (_, tried) = search(&[1000, 7, 128], &[], |_| 1.0);
        for size in &tried {
            assert!(tuned::divides(size, &[1000, 7, 128]), "{size:?}");
            assert!(
                size.iter().product::<u64>() <= 256 && size[2] <= 64,
                "{size:?}"
            );
        }
        assert!(tried.iter().all_unique() && tried.contains(&vec![250, 1, 1]));
        assert_eq!(search(&[1009], &[], |_| 1.0).1, [[1]]);
    }
}
