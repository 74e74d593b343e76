//! What a device's stamps count. OpenCL says nanoseconds, but some drivers give their timer's ticks.

use record::time::DeviceTime;

use super::Sample;

/// Within this factor of a nanosecond, the stamps are taken to be in those.
const NEAR: f64 = 4.0;
/// How well another unit must be known.
const PRECISION: f64 = 0.002;
/// Apple's, Intel's three, and a microsecond.
const USUAL_TICKS: [f64; 5] = [125.0 / 3.0, 625.0 / 12.0, 80.0, 250.0 / 3.0, 1000.0];
const SAMPLES_KEPT: usize = 32;

#[derive(Debug)]
pub enum Unit {
    /// The samples so far, and the least and the most nanoseconds that a tick can have by them.
    Unknown(Vec<Sample>, (f64, f64)),
    Nanosecond,
    /// With a stamp to count from.
    Tick(f64, DeviceTime),
}

impl Default for Unit {
    fn default() -> Self {
        Self::Unknown(Vec::new(), (0.0, f64::MAX))
    }
}

impl Unit {
    /// Returns all samples so far, if this one shows that they were not in nanoseconds.
    pub fn observe(&mut self, sample: Sample) -> Option<Vec<Sample>> {
        let Self::Unknown(samples, (least, most)) = self else {
            return None;
        };
        for earlier in samples.iter().filter(|its| its.latest < sample.earliest) {
            let ticks = (sample.stamp - earlier.stamp) as f64;
            // A stamp that stands still, or goes back, is no guide.
            *least = if ticks < 1.0 {
                f64::MAX
            } else {
                least.max((sample.earliest - earlier.latest) as f64 / (ticks + 1.0))
            };
            *most = most.min((sample.latest - earlier.earliest) as f64 / (ticks - 1.0).max(1e-9));
        }
        samples.truncate(SAMPLES_KEPT - 1);
        samples.push(sample);
        let is_near = *least <= NEAR && *most >= 1.0 / NEAR && *least > 0.1 && *most < 10.0;
        if is_near || *least > *most * (1.0 + PRECISION) {
            *self = Self::Nanosecond;
            return None;
        }
        (*most < *least * (1.0 + PRECISION)).then(|| self.settle())?
    }

    /// Takes in that a command went from QUEUED to END in `ticks`, and in `window` nanoseconds at most.
    pub fn observe_command(&mut self, ticks: i64, window: i64) {
        if matches!(self, Self::Unknown(..))
            && (window / 4..=window.saturating_mul(2)).contains(&ticks)
        {
            *self = Self::Nanosecond;
        }
    }

    /// As [`Unit::observe`], with the best guess, since there is no time to wait for more.
    pub fn settle(&mut self) -> Option<Vec<Sample>> {
        let Self::Unknown(samples, (least, most)) = self else {
            return None;
        };
        if samples.len() < 3 || (*least <= NEAR && *most >= 1.0 / NEAR) || *most > *least * 2.0 {
            return None;
        }
        let possible = *least * (1.0 - PRECISION)..=*most * (1.0 + PRECISION);
        let tick = USUAL_TICKS.into_iter().find(|tick| possible.contains(tick));
        let samples = std::mem::take(samples);
        let tick = tick.unwrap_or(least.midpoint(*most));
        *self = Self::Tick(tick, samples.first()?.stamp);
        Some(samples)
    }

    /// The samples speak against nanoseconds, but do not tell the unit yet.
    pub fn is_in_doubt(&self) -> bool {
        matches!(*self, Self::Unknown(_, (least, _)) if least > NEAR)
    }

    pub fn in_nanoseconds(&self, stamp: DeviceTime) -> DeviceTime {
        match *self {
            Self::Tick(tick, origin) => {
                DeviceTime(1 << 60) + ((stamp - origin) as f64 * tick).round() as i64
            }
            _ => stamp,
        }
    }
}
