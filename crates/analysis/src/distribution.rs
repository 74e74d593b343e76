//! Durations, kept compactly enough to record every call and to merge across processes.

use serde::{Deserialize, Serialize};

/// Each power of two is cut into 32 buckets, so a bucket's middle is within 1.6% of all its values.
const PRECISION_BITS: u32 = 5;

/// A set of durations in nanoseconds: exact count, total, minimum and maximum, and percentiles within 1.6%.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "Stored", from = "Stored")]
pub struct Distribution {
    count: u64,
    total: u64,
    extremes: Option<(u64, u64)>,
    /// The buckets that have been used, ascending, with their counts.
    buckets: Vec<(usize, u64)>,
}

fn bucket_of(ns: u64) -> usize {
    let shift = (ns | 1 << PRECISION_BITS).ilog2() - PRECISION_BITS;
    ((shift as usize) << PRECISION_BITS) + (ns >> shift) as usize
}

/// A bucket's lowest value and its width.
fn extent_of(bucket: usize) -> (u64, u64) {
    let shift = (bucket >> PRECISION_BITS).saturating_sub(1);
    let lowest = ((bucket - (shift << PRECISION_BITS)) as u64) << shift;
    (lowest, 1 << shift)
}

impl Distribution {
    pub fn record(&mut self, ns: u64) {
        self.add_totals(1, ns, Some((ns, ns)));
        self.add(bucket_of(ns), 1);
    }

    pub fn merge(&mut self, other: &Self) {
        self.add_totals(other.count, other.total, other.extremes);
        for (bucket, count) in other.buckets() {
            self.add(bucket, count);
        }
    }

    pub(crate) fn drop_histogram(&mut self) {
        self.buckets = Vec::new();
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn total_ns(&self) -> u64 {
        self.total
    }

    pub fn mean_ns(&self) -> Option<u64> {
        self.total.checked_div(self.count)
    }

    pub fn min_ns(&self) -> Option<u64> {
        self.extremes.map(|(min, _)| min)
    }

    pub fn max_ns(&self) -> Option<u64> {
        self.extremes.map(|(_, max)| max)
    }

    /// The smallest duration that at least `percent` percent of them do not exceed.
    pub fn percentile_ns(&self, percent: u8) -> Option<u64> {
        let all: u128 = self.buckets().map(|(_, count)| u128::from(count)).sum();
        // An abridged summary may have added to the count without a histogram.
        if all < self.count.into() {
            return None;
        }
        let (wanted, mut seen) = ((all * u128::from(percent)).div_ceil(100), 0);
        let (bucket, _) = self.buckets().find(|&(_, count)| {
            seen += u128::from(count);
            seen >= wanted
        })?;
        let (lowest, width) = extent_of(bucket);
        Some((lowest + width / 2).max(self.min_ns()?).min(self.max_ns()?))
    }

    /// The lowest value and the count of each bucket that is used, ascending.
    pub fn histogram(&self) -> impl Iterator<Item = (u64, u64)> {
        self.buckets()
            .map(|(bucket, count)| (extent_of(bucket).0, count))
    }

    fn buckets(&self) -> impl Iterator<Item = (usize, u64)> {
        self.buckets.iter().copied().filter(|&(_, count)| count > 0)
    }

    fn add_totals(&mut self, count: u64, total: u64, extremes: Option<(u64, u64)>) {
        self.count = self.count.saturating_add(count);
        self.total = self.total.saturating_add(total);
        self.extremes = match (self.extremes, extremes) {
            (Some(own), Some((min, max))) => Some((own.0.min(min), own.1.max(max))),
            (own, other) => own.or(other),
        };
    }

    fn add(&mut self, bucket: usize, count: u64) {
        match self.buckets.binary_search_by_key(&bucket, |its| its.0) {
            Ok(at) => self.buckets[at].1 = self.buckets[at].1.saturating_add(count),
            Err(at) => self.buckets.insert(at, (bucket, count)),
        }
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
            histogram: times.histogram().collect(),
        }
    }
}

impl From<Stored> for Distribution {
    fn from(stored: Stored) -> Self {
        let extremes = stored.min_ns.zip(stored.max_ns);
        let mut times = Self {
            count: stored.count,
            total: stored.total_ns,
            extremes: extremes.filter(|(min, max)| min <= max),
            buckets: Vec::with_capacity(stored.histogram.len()),
        };
        for (ns, count) in stored.histogram {
            times.add(bucket_of(ns), count);
        }
        times
    }
}
