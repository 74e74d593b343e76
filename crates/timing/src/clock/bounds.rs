//! The geometry of lines between lower and upper bounds on an offset.

use record::time::{MICROSECOND, MILLISECOND};

/// Over less time than this, the timer's ticks drown the slope of the lower bounds.
const SHORTEST_BASE: f64 = 50.0 * MILLISECOND as f64;
/// Over less than this, it is no better than a guess.
const SHORTEST_ROUGH_BASE: f64 = 10.0 * MILLISECOND as f64;
/// Lower bounds that lie this close to one line, on average, are steady.
const STEADY: f64 = MICROSECOND as f64;

/// An offset at a device time. Both count from a near origin, so that `f64` holds them exactly.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub at: f64,
    pub offset: f64,
}

impl Point {
    /// The offset at the origin of the line with this `rate` through the point.
    pub fn level(self, rate: f64) -> f64 {
        self.offset - self.at * rate
    }
}

/// The slowest and the fastest rate, within `limit`, of a line that passes between the bounds.
pub fn possible_rates(
    lowers: impl Iterator<Item = Point>,
    uppers: impl Iterator<Item = Point> + Clone,
    limit: f64,
) -> Option<(f64, f64)> {
    let (mut slowest, mut fastest) = (-limit, limit);
    for lower in lowers {
        for upper in uppers.clone() {
            let (rise, run) = (upper.offset - lower.offset, upper.at - lower.at);
            if run > 0.0 {
                fastest = fastest.min(rise / run);
            } else if run < 0.0 {
                slowest = slowest.max(rise / run);
            } else if rise < 0.0 {
                return None;
            }
        }
    }
    (slowest <= fastest).then_some((slowest, fastest))
}

/// The rate of the line that rests on `lowers`, and whether it is steady: they all keep close to it, for long enough.
///
/// Drivers stamp at a steady time into the enqueue call, while its length varies. The lower bounds
/// alone then give the rate much sooner than both sides do.
pub fn resting_rate(lowers: impl Iterator<Item = Point> + Clone) -> Option<(f64, bool)> {
    let count = lowers.clone().count() as f64;
    let middle = Point {
        at: lowers.clone().map(|point| point.at).sum::<f64>() / count,
        offset: lowers.clone().map(|point| point.offset).sum::<f64>() / count,
    };
    let (mut height, mut rate, mut base) = (f64::MIN, 0.0, 0.0_f64);
    for left in lowers.clone().filter(|point| point.at < middle.at) {
        for right in lowers.clone().filter(|point| point.at >= middle.at) {
            let slope = (right.offset - left.offset) / (right.at - left.at);
            let above_middle = left.offset + (middle.at - left.at) * slope - middle.offset;
            if above_middle > height {
                (height, rate) = (above_middle, slope);
            }
            base = base.max(right.at - left.at);
        }
    }
    (base >= SHORTEST_ROUGH_BASE).then_some((rate, base >= SHORTEST_BASE && height <= STEADY))
}
