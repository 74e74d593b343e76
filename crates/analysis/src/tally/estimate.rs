//! A total from a sample in which each command stands for several, and how far off it may be.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::scaled;

#[derive(Clone, Copy, Debug, Default)]
pub struct Weighted {
    /// Of the timed commands themselves.
    pub count: u64,
    pub total_ns: u64,
    weights: u64,
    lengths: u128,
    squares: f64,
    /// The sum of w × (w − 1), which is zero where every command was timed.
    unseen: f64,
}

impl Weighted {
    pub fn add(&mut self, weight: u32, ns: u64) {
        self.count += 1;
        self.total_ns = self.total_ns.saturating_add(ns);
        self.weights = self.weights.saturating_add(weight.into());
        let length = u128::from(weight) * u128::from(ns);
        self.lengths = self.lengths.saturating_add(length);
        self.squares += f64::from(weight) * (ns as f64).powi(2);
        self.unseen += f64::from(weight) * f64::from(weight.saturating_sub(1));
    }

    pub fn time_of(&self, count: u64) -> Option<u64> {
        (self.count > 0).then(|| scaled(self.lengths, count, self.weights))
    }

    /// How likely a command was to be timed, where most of them were.
    pub fn timed_share(&self) -> f64 {
        self.weights as f64 / (self.unseen + self.weights as f64).max(1.0)
    }

    /// Half the 95% interval of the total, if the `left_out` vary as the `timed` do. `None` with too few of those.
    pub fn error_ns(&self, timed: u64, left_out: u64) -> Option<u64> {
        // Beyond that the factor hardly changes, and statrs gives wrong ones or never returns.
        let spread = StudentsT::new(0.0, 1.0, timed.min(1000) as f64 - 1.0);
        let factor = spread.ok()?.inverse_cdf(0.975);
        let (timed, weights) = (timed as f64, self.weights as f64);
        let all = timed + left_out as f64;
        let variance = self.squares / weights - (self.lengths as f64 / weights).powi(2);
        // No less than that of a sample in which all count alike.
        let unseen = (self.unseen * (all / weights).powi(2)).max(all * left_out as f64 / timed);
        Some((factor * (variance.max(0.0) * timed / (timed - 1.0) * unseen).sqrt()) as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_of_a_huge_sample_is_that_of_a_normal_distribution() {
        let mut pair = Weighted::default();
        [900, 1100].into_iter().for_each(|ns| pair.add(2, ns));
        for timed in [109_811, 332_194, 20_000_000] {
            // Each stands for two, and the lengths deviate by 100 ns.
            let expected = 1.96 * 100.0 * (2.0 * timed as f64).sqrt();
            let error = Weighted {
                unseen: 0.0,
                ..pair
            }
            .error_ns(timed, timed)
            .unwrap() as f64;
            assert!((error / expected - 1.0).abs() < 0.01, "{timed}: {error}");
        }
    }
}
