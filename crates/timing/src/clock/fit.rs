//! Offset and rate of a device clock that has not stepped.
//!
//! Every sample bounds the offset from both sides. The fit is a line through all recent bounds.

use std::collections::VecDeque;

use super::Sample;
use super::bounds::{Point, possible_rates, resting_rate};
use super::history::History;
use super::line::Line;
use record::time::{DeviceTime, HostTime, MICROSECOND, MILLISECOND, SECOND};

const PPM: f64 = 1e-6;
/// A clock further off than this is followed as a series of steps.
const MAX_RATE: f64 = 1000.0 * PPM;
/// With the rate known less well than this, the middle of its range says nothing.
const USEFUL_RATE_RANGE: f64 = 400.0 * PPM;
/// Upper bounds that lie this far above the lower ones are a poor guide to the rate.
const WIDE: f64 = 20.0 * MICROSECOND as f64;
/// How fast the rate may change, per nanosecond: 2 ppm a minute.
const WANDER: f64 = 2.0 * PPM / 60e9;
/// What two clock reads may disagree by without either being wrong.
const NOISE: f64 = 250.0;
/// Drivers stamp early in the enqueue call, and an early zone never ends after its wait. So the
/// line keeps to the lowest fifth of the room between the bounds, within these distances.
const LIFT: (f64, f64) = (1.5 * MICROSECOND as f64, 4.1 * MICROSECOND as f64);
const BUCKETS: usize = 32;
/// How far back the line holds. Older stamps go through the history.
const LINE_REACH: i64 = 8 * SECOND;

/// The tightest bounds of a stretch of host time.
#[derive(Clone, Copy, Debug)]
struct Bucket {
    lower: Point,
    upper: Point,
}

#[derive(Debug)]
pub struct Fit {
    origin: DeviceTime,
    origin_offset: i64,
    began: HostTime,
    /// When the newest sample was taken.
    pub sampled: HostTime,
    bucket_opened: HostTime,
    buckets: VecDeque<Bucket>,
    pub line: Line,
    /// The rates that agree with every bound.
    rates: (f64, f64),
    /// The distance between the bounds at `line.at`.
    width: f64,
    history: History,
}

impl Fit {
    /// `rate` is the best guess until samples say more.
    pub fn new(first: Sample, rate: f64) -> Self {
        let origin_offset = first.earliest.0.saturating_sub(first.stamp.0);
        let mut fit = Self {
            origin: first.stamp,
            origin_offset,
            began: first.earliest,
            sampled: first.earliest,
            bucket_opened: first.earliest,
            buckets: VecDeque::with_capacity(BUCKETS + 1),
            line: Line {
                at: first.stamp,
                offset: origin_offset,
                rate,
            },
            rates: (-MAX_RATE, MAX_RATE),
            width: 0.0,
            history: History::default(),
        };
        fit.buckets.push_back(fit.bounds(first));
        fit.refit();
        fit
    }

    /// Takes a sample in. Returns false, with nothing changed, if it contradicts the others.
    pub fn accept(&mut self, sample: Sample) -> bool {
        let bounds = self.bounds(sample);
        let bucket_length = ((self.bucket_opened - self.began) / 4).clamp(MILLISECOND, SECOND / 2);
        let accepted = if sample.earliest - self.bucket_opened > bucket_length {
            self.open_bucket(bounds, sample.earliest)
        } else {
            self.tighten_bucket(bounds)
        };
        if accepted {
            self.sampled = self.sampled.max(sample.earliest);
        }
        accepted
    }

    /// Whether `sample` is too old to tell anything about the newest stretch.
    pub fn has_passed(&self, sample: Sample) -> bool {
        sample.latest < self.bucket_opened
    }

    /// Bends the line so that `stamp` is no later than `seen`, as far as the bounds allow.
    pub fn limit(&mut self, stamp: DeviceTime, seen: HostTime) {
        let (late_by, ahead) = (self.line.host_time(stamp) - seen, stamp - self.line.at);
        if late_by <= 0 || ahead <= MILLISECOND {
            return;
        }
        // What the offset's own error explains says nothing about the rate.
        let (late_by, ahead) = (late_by as f64 - lift(self.width), ahead as f64);
        let rate = self.line.rate - late_by / ahead;
        if late_by > 0.0 && rate >= self.rates.0 - wander_over(ahead) / ahead {
            self.line.rate = rate;
        }
    }

    pub fn offset_at(&self, stamp: DeviceTime) -> i64 {
        if self.line.at - stamp <= LINE_REACH {
            return self.line.offset_at(stamp);
        }
        self.history.offset_at(stamp, self.line)
    }

    /// How far off the line may have run between the newest sample and `stamp`.
    pub fn extrapolation_error(&self, stamp: DeviceTime) -> i64 {
        let ahead = (stamp - self.line.at).max(0) as f64;
        (ahead * (self.rates.1 - self.rates.0) / 2.0 + wander_over(ahead)) as i64
    }

    /// The stamps that the line serves, with an extrapolation error of at most `error`.
    pub fn reach(&self, error: i64) -> (DeviceTime, DeviceTime) {
        let farthest = (LINE_REACH / 2) as f64;
        let for_rate = error as f64 - wander_over(farthest);
        let ahead = (2.0 * for_rate / (self.rates.1 - self.rates.0)).clamp(0.0, farthest);
        (self.line.at - LINE_REACH, self.line.at + ahead as i64)
    }

    /// How far off the line may be at its newest sample.
    pub fn width(&self) -> i64 {
        self.width as i64
    }

    fn bounds(&self, sample: Sample) -> Bucket {
        let point = |host: HostTime| Point {
            at: (sample.stamp - self.origin) as f64,
            offset: (host - HostTime(sample.stamp.0)).saturating_sub(self.origin_offset) as f64,
        };
        Bucket {
            lower: point(sample.earliest),
            upper: point(sample.latest),
        }
    }

    fn open_bucket(&mut self, bounds: Bucket, opened: HostTime) -> bool {
        let before = self.line;
        self.buckets.push_back(bounds);
        if !self.refit() {
            self.buckets.pop_back();
            return false;
        }
        if self.buckets.len() > BUCKETS {
            self.buckets.pop_front();
        }
        self.bucket_opened = opened;
        self.history.remember(before, self.line.at);
        true
    }

    fn tighten_bucket(&mut self, bounds: Bucket) -> bool {
        let rate = self.line.rate;
        let level = |point: Point| point.level(rate);
        let Some(bucket) = self.buckets.back_mut() else {
            return false;
        };
        let before = *bucket;
        let raises = level(bounds.lower) > level(before.lower) + NOISE;
        let lowers = level(bounds.upper) < level(before.upper) - NOISE;
        if raises {
            bucket.lower = bounds.lower;
        }
        if lowers {
            bucket.upper = bounds.upper;
        }
        if !(raises || lowers) {
            self.advance_line(bounds.lower.at);
            return true;
        }
        let accepted = self.refit();
        if !accepted {
            self.buckets.pop_back();
            self.buckets.push_back(before);
        }
        accepted
    }

    /// A sample that adds no bound still shows that the line holds this far.
    fn advance_line(&mut self, at: f64) {
        let at = self.origin + at as i64;
        if at - self.line.at > MILLISECOND {
            self.line = Line {
                at,
                offset: self.line.offset_at(at),
                ..self.line
            };
        }
    }

    /// Returns false, with the line unchanged, if no line passes through all bounds.
    fn refit(&mut self) -> bool {
        let points = self.buckets.iter().flat_map(|b| [b.lower.at, b.upper.at]);
        let now = points.fold(f64::MIN, f64::max);
        let loosened = |point: Point, sign: f64| Point {
            at: point.at - now,
            offset: point.offset + sign * (NOISE + wander_over(now - point.at)),
        };
        let lowers = self.buckets.iter().map(|its| loosened(its.lower, -1.0));
        let uppers = self.buckets.iter().map(|its| loosened(its.upper, 1.0));

        let Some((slowest, fastest)) = possible_rates(lowers.clone(), uppers.clone(), MAX_RATE)
        else {
            return false;
        };
        let recent = self.buckets.iter().map(|bucket| bucket.lower);
        let recent = recent.filter(|point| now - point.at <= LINE_REACH as f64);
        let is_range_useful = fastest - slowest < USEFUL_RATE_RANGE;
        let resting = resting_rate(recent).filter(|(rate, _)| (slowest..=fastest).contains(rate));
        let likely = match resting {
            Some((rate, is_steady)) if is_steady || !is_range_useful || self.width > WIDE => rate,
            _ if is_range_useful => (slowest + fastest) / 2.0,
            _ => self.line.rate,
        };
        let rate = likely.max(slowest).min(fastest);
        let level = |point: Point| point.level(rate);
        let floor = lowers.map(level).fold(f64::MIN, f64::max);
        let ceiling = uppers.map(level).fold(f64::MAX, f64::min);
        self.rates = (slowest, fastest);
        self.width = ceiling - floor;
        let offset = floor + lift(self.width);
        self.line = Line {
            at: self.origin + now as i64,
            offset: self.origin_offset.saturating_add(offset as i64),
            rate,
        };
        true
    }
}

/// How far above the lower bounds the line lies, where the upper ones are `width` above them.
fn lift(width: f64) -> f64 {
    (width / 5.0).clamp(LIFT.0, LIFT.1).min(width / 2.0)
}

/// The rate has limits, or a stamp that is years off would pass for wander.
fn wander_over(nanoseconds: f64) -> f64 {
    (WANDER * nanoseconds / 2.0).min(MAX_RATE) * nanoseconds
}
