//! Durations, kept compactly enough to record every call and to merge across processes.

use serde::{Deserialize, Serialize};

/// Each power of two is cut into 32 buckets, so a bucket's middle is within 1.6% of all its values.
const PRECISION_BITS: u32 = 5;

/// A set of durations in nanoseconds: exact count, total, minimum and maximum, and percentiles within 1.6%.
///
/// An empty one owns no heap memory. It holds only the buckets between its extremes, 256 bytes for each power of
/// two, and allocates only when a value falls outside them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Stored", from = "Stored")]
pub struct Distribution {
    count: u64,
    total: u64,
    /// `u64::MAX` while empty.
    min: u64,
    max: u64,
    /// The bucket that `counts[0]` stands for.
    first: usize,
    counts: Vec<u64>,
}

impl Default for Distribution {
    fn default() -> Self {
        Self::new()
    }
}

#[inline]
fn bucket_of(ns: u64) -> usize {
    let shift = (ns | 1 << PRECISION_BITS).ilog2() - PRECISION_BITS;
    ((shift as usize) << PRECISION_BITS) + (ns >> shift) as usize
}

/// A bucket's lowest value and its width.
fn extent_of(bucket: usize) -> (u64, u64) {
    let shift = (bucket >> PRECISION_BITS).saturating_sub(1);
    (
        ((bucket - (shift << PRECISION_BITS)) as u64) << shift,
        1 << shift,
    )
}

impl Distribution {
    /// An empty distribution.
    pub const fn new() -> Self {
        Self {
            count: 0,
            total: 0,
            min: u64::MAX,
            max: 0,
            first: 0,
            counts: Vec::new(),
        }
    }

    /// Adds one duration.
    #[inline]
    pub fn record(&mut self, ns: u64) {
        self.record_many(ns, 1);
    }

    /// Adds a duration `count` times, which is at least once.
    #[inline]
    pub fn record_many(&mut self, ns: u64, count: u64) {
        self.count = self.count.saturating_add(count);
        self.total = self.total.saturating_add(ns.saturating_mul(count));
        self.min = self.min.min(ns);
        self.max = self.max.max(ns);
        self.add(bucket_of(ns), count);
    }

    /// Adds all of `other`'s durations.
    pub fn merge(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.total = self.total.saturating_add(other.total);
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        other
            .buckets()
            .for_each(|(bucket, count)| self.add(bucket, count));
    }

    /// How many durations there are.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Their sum.
    pub fn total_ns(&self) -> u64 {
        self.total
    }

    /// Their mean, if there are any.
    pub fn mean_ns(&self) -> Option<u64> {
        self.total.checked_div(self.count)
    }

    /// The shortest.
    pub fn min_ns(&self) -> Option<u64> {
        (self.min <= self.max).then_some(self.min)
    }

    /// The longest.
    pub fn max_ns(&self) -> Option<u64> {
        (self.min <= self.max).then_some(self.max)
    }

    /// The smallest duration that at least `percent` percent of them do not exceed.
    pub fn percentile_ns(&self, percent: u8) -> Option<u64> {
        let all: u128 = self.counts.iter().map(|&count| u128::from(count)).sum();
        let (wanted, mut seen) = ((all * u128::from(percent)).div_ceil(100), 0);
        let (bucket, _) = self.buckets().find(|&(_, count)| {
            seen += u128::from(count);
            seen >= wanted
        })?;
        let (lowest, width) = extent_of(bucket);
        Some((lowest + width / 2).max(self.min_ns()?).min(self.max))
    }

    fn buckets(&self) -> impl Iterator<Item = (usize, u64)> {
        (self.first..)
            .zip(self.counts.iter().copied())
            .filter(|&(_, count)| count > 0)
    }

    #[inline]
    fn add(&mut self, bucket: usize, count: u64) {
        match self.counts.get_mut(bucket.wrapping_sub(self.first)) {
            Some(slot) => *slot = slot.saturating_add(count),
            None => self.widen_and_add(bucket, count),
        }
    }

    /// Widens by whole powers of two, so that it happens a few times in all.
    #[cold]
    fn widen_and_add(&mut self, bucket: usize, count: u64) {
        let lowest = bucket >> PRECISION_BITS << PRECISION_BITS;
        if self.counts.is_empty() {
            self.first = lowest;
        }
        if lowest < self.first {
            self.counts
                .splice(..0, std::iter::repeat_n(0, self.first - lowest));
            self.first = lowest;
        } else {
            self.counts
                .resize(lowest - self.first + (1 << PRECISION_BITS), 0);
        }
        self.add(bucket, count);
    }
}

/// The form in summary files. The mean and the percentiles are for other readers; ours computes them again.
#[derive(Serialize, Deserialize)]
struct Stored {
    count: u64,
    total_ns: u64,
    #[serde(skip_deserializing)]
    mean_ns: Option<u64>,
    min_ns: Option<u64>,
    #[serde(skip_deserializing)]
    p50_ns: Option<u64>,
    #[serde(skip_deserializing)]
    p99_ns: Option<u64>,
    max_ns: Option<u64>,
    /// Each bucket's lowest value, and its count.
    #[serde(default)]
    histogram: Vec<(u64, u64)>,
}

impl From<Distribution> for Stored {
    fn from(times: Distribution) -> Self {
        Self {
            count: times.count,
            total_ns: times.total,
            mean_ns: times.mean_ns(),
            min_ns: times.min_ns(),
            p50_ns: times.percentile_ns(50),
            p99_ns: times.percentile_ns(99),
            max_ns: times.max_ns(),
            histogram: times
                .buckets()
                .map(|(bucket, count)| (extent_of(bucket).0, count))
                .collect(),
        }
    }
}

impl From<Stored> for Distribution {
    fn from(stored: Stored) -> Self {
        let mut times = Self {
            count: stored.count,
            total: stored.total_ns,
            min: stored.min_ns.unwrap_or(u64::MAX),
            max: stored.max_ns.unwrap_or(0),
            ..Self::new()
        };
        stored
            .histogram
            .into_iter()
            .for_each(|(ns, count)| times.add(bucket_of(ns), count));
        times
    }
}
