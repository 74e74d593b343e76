//! The roofline: how long a kernel's bytes and flops would take at the device's peaks.

use analysis::units::duration;
use serde::{Deserialize, Serialize};

use crate::counts::{Counts, Distinct};

/// From this share on, a kernel is near its limit.
const NEAR: f64 = 0.7;

/// What kernels of our own have reached on a device.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Peaks {
    pub bytes_per_second: f64,
    /// The same for each of [`SMALL_BUFFERS`](Self::SMALL_BUFFERS), which caches may hold.
    pub cached_bytes_per_second: [f64; 6],
    /// `None` where the device lacks that precision.
    pub half_flops_per_second: Option<f64>,
    pub single_flops_per_second: f64,
    pub double_flops_per_second: Option<f64>,
    /// The time of a kernel that does nothing.
    pub empty_kernel_ns: u64,
}

impl Peaks {
    pub const SMALL_BUFFERS: [u64; 6] = [1 << 18, 1 << 20, 1 << 22, 1 << 24, 1 << 26, 1 << 28];

    /// The best that a kernel can get which touches so many bytes: that of the next smaller buffer, or of any larger one.
    fn bandwidth(&self, footprint: u64) -> f64 {
        let smaller = Self::SMALL_BUFFERS.partition_point(|&bytes| bytes <= footprint);
        let cached = self.cached_bytes_per_second[smaller.saturating_sub(1)..]
            .iter()
            .copied();
        cached.fold(self.bytes_per_second, f64::max)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bound {
    Bandwidth,
    Arithmetic,
    Launch,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Limit {
    /// The limit that the kernel is nearest to, and the time that it allows.
    pub bound: Bound,
    pub best_ns: u64,
    pub share: f64,
    /// Of this peak, which is that of a cache if the kernel's data fit into one.
    pub bandwidth_share: f64,
    pub bytes_per_second: f64,
    /// Of this peak, which is that of the precision that takes longest.
    pub arithmetic_share: f64,
    pub flops_per_second: f64,
    pub peaks: Peaks,
}

impl Limit {
    pub fn new(peaks: Peaks, counts: &Counts, distinct: &Distinct, time_ns: u64) -> Self {
        let ns = |count: u64, peak: f64| count as f64 * 1e9 / peak;
        let bytes_per_second = peaks.bandwidth(distinct.footprint_bytes);
        let bandwidth = ns(distinct.bytes(), bytes_per_second);
        // The precision that takes longest counts, since a GPU has other units for doubles, which work at the same time.
        let precisions = [
            (counts.half_flops, peaks.half_flops_per_second),
            (counts.double_flops, peaks.double_flops_per_second),
            (counts.single_flops, Some(peaks.single_flops_per_second)),
        ];
        let times = precisions
            .into_iter()
            .filter_map(|(flops, peak)| Some((ns(flops, peak?), peak?)));
        let (arithmetic, flops_per_second) = times
            .max_by(|one, other| one.0.total_cmp(&other.0))
            .unwrap_or_default();
        let best_ns = bandwidth.max(arithmetic).max(peaks.empty_kernel_ns as f64);
        let time_ns = time_ns.max(1) as f64;
        Self {
            bound: match best_ns {
                _ if best_ns == bandwidth => Bound::Bandwidth,
                _ if best_ns == arithmetic => Bound::Arithmetic,
                _ => Bound::Launch,
            },
            best_ns: best_ns as u64,
            share: best_ns / time_ns,
            bandwidth_share: bandwidth / time_ns,
            bytes_per_second,
            arithmetic_share: arithmetic / time_ns,
            flops_per_second,
            peaks,
        }
    }

    pub fn is_near(&self) -> bool {
        self.share >= NEAR
    }

    pub fn verdict(&self) -> String {
        let (share, best) = (percent(self.share), duration(self.best_ns));
        let limit = match self.bound {
            Bound::Bandwidth if self.bytes_per_second > 1.2 * self.peaks.bytes_per_second => {
                "the bandwidth that the device's caches give for this much data"
            }
            Bound::Bandwidth => "the device's memory bandwidth",
            Bound::Arithmetic => "the device's peak arithmetic",
            Bound::Launch => {
                return format!(
                    "This launch has too little work to reach a limit of the device: even an empty kernel takes {best}. {}",
                    match self.is_near() {
                        true =>
                            "Give each launch more work, or merge it with a neighbouring kernel."
                                .into(),
                        false => self.headroom(),
                    }
                );
            }
        };
        let rest = match self.bound {
            Bound::Bandwidth if self.share > 1.0 => "That peak is for reading alone, so it can be passed. Only touching fewer bytes can make it much faster.".into(),
            Bound::Arithmetic if self.share > 1.0 => "That is possible where the compiler removes operations that the source asks for, so this limit says little of it.".into(),
            Bound::Bandwidth if self.is_near() => "It is near its limit, and only touching fewer bytes can make it much faster.".into(),
            Bound::Arithmetic if self.is_near() => "It is near its limit, and only fewer operations or a lower precision can make it much faster.".into(),
            _ => self.headroom(),
        };
        format!("The kernel reaches {share} of {limit}. {rest}")
    }

    fn headroom(&self) -> String {
        let factor = 1.0 / self.share.max(f64::MIN_POSITIVE);
        let decimals = usize::from(factor < 10.0);
        format!(
            "At best it could be {factor:.decimals$} times as fast, if its integer work, maths functions and local memory cost nothing."
        )
    }
}

pub(crate) fn percent(share: f64) -> String {
    let decimals = usize::from(share < 0.1) + usize::from(share < 0.001);
    format!("{:.decimals$}%", share * 100.0)
}
