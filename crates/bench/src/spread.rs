//! Medians, and how far to trust them.

use std::fmt;

/// A median, give or take its spread. The formatter's precision applies to both.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    /// NaN for a single sample.
    pub spread: f64,
}

impl Estimate {
    /// The median of all samples. The spread is half its 95% confidence interval, or half the range
    /// of the rounds' own medians if that is more, since a whole process can be slow.
    pub fn of(rounds: impl IntoIterator<Item = Vec<f64>>) -> Self {
        let rounds: Vec<_> = rounds.into_iter().collect();
        let all = sorted(rounds.concat());
        if all.is_empty() {
            return Self::exact(f64::NAN);
        }
        let medians = sorted(rounds.into_iter().map(median));
        // The number of samples below the true median is binomial.
        let count = all.len() as f64;
        let outside = (count / 2.0 - 0.98 * count.sqrt()) as usize;
        let interval = all[all.len() - 1 - outside] - all[outside];
        let spread = interval.max(medians[medians.len() - 1] - medians[0]) / 2.0;
        Self {
            spread: if all.len() > 1 { spread } else { f64::NAN },
            value: median(all),
        }
    }

    /// With one sample from each round.
    pub fn of_each(rounds: impl IntoIterator<Item = f64>) -> Self {
        Self::of(rounds.into_iter().map(|sample| vec![sample]))
    }

    pub fn exact(value: f64) -> Self {
        Self { value, spread: 0.0 }
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (digits, width) = (f.precision().unwrap_or(0), f.width().unwrap_or(0));
        let text = format!("{:.digits$}±{:.digits$}", self.value, self.spread);
        write!(
            f,
            "{:>width$}",
            if self.value.is_nan() {
                "-".into()
            } else {
                text.replace("±NaN", "±?")
            }
        )
    }
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let samples = sorted(samples);
    let middle = samples.get(samples.len() / 2);
    middle.map_or(f64::NAN, |upper| {
        (samples[(samples.len() - 1) / 2] + upper) / 2.0
    })
}

fn sorted(samples: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples
}

#[cfg(test)]
mod tests {
    use super::Estimate;

    #[test]
    fn an_outlier_moves_neither_the_median_nor_the_spread() {
        let samples = [vec![5.0; 99], vec![1e9]].concat();
        assert_eq!(Estimate::of([samples]), Estimate::exact(5.0));
    }

    #[test]
    fn rounds_that_disagree_widen_the_spread() {
        let estimate = Estimate::of([vec![10.0; 99], vec![10.0; 99], vec![16.0; 99]]);
        assert_eq!(estimate.to_string(), "10±3");
    }
}
