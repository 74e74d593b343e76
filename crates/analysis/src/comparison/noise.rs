//! Whether a change exceeds what repeated runs differ by anyway.
//!
//! This is Yuen's test on the logarithms: Welch's t-test without the highest and the lowest fifth of
//! each side, so that one run with a cold cache hides nothing.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// One side's values.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    log_mean: f64,
    /// Of that mean.
    variance: f64,
    kept: f64,
}

impl Sample {
    pub fn of(values: impl Iterator<Item = u64>) -> Option<Self> {
        let mut logs: Vec<_> = values.map(|value| (value as f64 + 1.0).ln()).collect();
        logs.sort_by(f64::total_cmp);
        let cut = logs.len() / 5;
        let middle = &logs[cut..logs.len() - cut];
        let (&lowest, &highest, kept) = (middle.first()?, middle.last()?, middle.len() as f64);
        let clamped = || logs.iter().map(|log| log.clamp(lowest, highest));
        let centre = clamped().sum::<f64>() / logs.len() as f64;
        let squares: f64 = clamped().map(|log| (log - centre).powi(2)).sum();
        Some(Self {
            log_mean: middle.iter().sum::<f64>() / kept,
            variance: squares / (kept * (kept - 1.0)).max(1.0),
            kept,
        })
    }

    pub fn typical(self) -> u64 {
        (self.log_mean.exp() - 1.0).round() as u64
    }
}

/// The growth, as a fraction, that noise alone exceeds with this `chance`. Single runs do not tell.
pub fn margin(base: Sample, new: Sample, chance: f64) -> Option<f64> {
    let (variance, freedom) = match (base.kept > 1.0, new.kept > 1.0) {
        (true, true) => {
            let variance = base.variance + new.variance;
            let parts = [base, new].map(|side| side.variance.powi(2) / (side.kept - 1.0));
            (variance, variance.powi(2) / (parts[0] + parts[1]))
        }
        (false, false) => return None,
        // The single run is taken to be as noisy as one of the others.
        (is_base, _) => {
            let Sample { variance, kept, .. } = if is_base { base } else { new };
            (variance * (1.0 + kept), kept - 1.0)
        }
    };
    let quantile = StudentsT::new(0.0, 1.0, freedom).map_or(0.0, |t| t.inverse_cdf(1.0 - chance));
    Some((quantile * variance.sqrt()).exp_m1())
}
