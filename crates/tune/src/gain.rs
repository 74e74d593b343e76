//! Whether something is faster beyond the noise.

use analysis::comparison::noise::{Sample, margin};

/// A smaller gain is not worth a change, however sure.
pub const LEAST_GAIN: f64 = 1.03;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gain {
    /// The typical times.
    pub before_ns: u64,
    pub after_ns: u64,
    /// The factor that noise would explain. One time on each side does not tell.
    pub noise: Option<f64>,
}

impl Gain {
    /// `chance` is how often noise may pass for a gain.
    pub fn of(before: &[u64], after: &[u64], chance: f64) -> Option<Self> {
        let [before, after] = [before, after].map(|times| Sample::of(times.iter().copied()));
        let (before, after) = before.zip(after)?;
        Some(Self {
            before_ns: before.typical(),
            after_ns: after.typical(),
            noise: margin(after, before, chance).map(|margin| 1.0 + margin),
        })
    }

    pub fn factor(self) -> f64 {
        self.before_ns.max(1) as f64 / self.after_ns.max(1) as f64
    }

    pub fn is_large(self) -> bool {
        self.factor() > LEAST_GAIN
    }

    pub fn is_real(self) -> bool {
        self.noise
            .is_some_and(|noise| self.factor() > noise.max(LEAST_GAIN))
    }

    pub fn is_loss(self) -> bool {
        self.noise
            .is_some_and(|noise| self.factor() * noise.max(LEAST_GAIN) < 1.0)
    }
}
