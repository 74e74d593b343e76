//! A total from a sample in which each command stands for several, and how far off it may be.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// Whole numbers, so that the order of adding does not matter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weighted {
    weights: u64,
    lengths: u128,
    squares: u128,
    /// The sum of w × (w − 1), which is zero where every command was timed.
    unseen: u128,
}

impl Weighted {
    pub fn add(&mut self, weight: u32, ns: u64) {
        let (weight, wide) = (u64::from(weight), u128::from(ns));
        let lengths = u128::from(weight) * wide;
        self.merge(&Self {
            weights: weight,
            lengths,
            squares: lengths.saturating_mul(wide),
            unseen: (weight * weight.saturating_sub(1)).into(),
        });
    }

    pub fn merge(&mut self, other: &Self) {
        self.weights = self.weights.saturating_add(other.weights);
        self.lengths = self.lengths.saturating_add(other.lengths);
        self.squares = self.squares.saturating_add(other.squares);
        self.unseen = self.unseen.saturating_add(other.unseen);
    }

    pub fn time_of(&self, count: u64) -> u64 {
        let total = self
            .lengths
            .saturating_mul(count.into())
            .checked_div(self.weights.into());
        total.unwrap_or(0).try_into().unwrap_or(u64::MAX)
    }

    /// How likely a command was to be timed, where most of them were.
    pub fn timed_share(&self) -> f64 {
        self.weights as f64 / (self.unseen as f64 + self.weights as f64).max(1.0)
    }

    /// Half the 95% interval of the total, if the `left_out` vary as the `timed` do. `None` with too few of those.
    pub fn error_ns(&self, timed: u64, left_out: u64) -> Option<u64> {
        // Beyond that the factor hardly changes, and statrs gives wrong ones or never returns.
        let factor = StudentsT::new(0.0, 1.0, timed.min(1000) as f64 - 1.0)
            .ok()?
            .inverse_cdf(0.975);
        let (timed, weights, all) = (
            timed as f64,
            self.weights as f64,
            timed as f64 + left_out as f64,
        );
        let variance = self.squares as f64 / weights - (self.lengths as f64 / weights).powi(2);
        // No less than that of a sample in which all count alike.
        let unseen =
            (self.unseen as f64 * (all / weights).powi(2)).max(all * left_out as f64 / timed);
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
            let error = Weighted { unseen: 0, ..pair }
                .error_ns(timed, timed)
                .unwrap() as f64;
            assert!((error / expected - 1.0).abs() < 0.01, "{timed}: {error}");
        }
    }
}
