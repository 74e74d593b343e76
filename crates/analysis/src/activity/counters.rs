//! The devices' own counters, over time and by kernel.

use std::collections::BTreeMap;

use itertools::Itertools;
use record::Metric;

use super::log::{DeviceWork, Reading, State};
use crate::bins::{Bin, Bins};
use crate::evidence::Key;
use crate::stretches::{Stretch, Stretches};
use crate::summary::{MetricEntry, add_count};

/// A kernel fills a sample if it runs for this many percent of it, and others for no more than the rest.
const FILLING_PERCENT: u64 = 90;

/// A mean over time.
#[derive(Clone, Copy, Debug, Default)]
struct Mean {
    sum: u128,
    ns: u128,
}

impl Bin for Mean {
    fn joined(self, next: Self) -> Self {
        Self {
            sum: self.sum + next.sum,
            ns: self.ns + next.ns,
        }
    }
}

impl Mean {
    fn add(&mut self, value: u32, (from, to): Stretch) {
        let ns = u128::from(to.saturating_sub(from));
        self.sum += u128::from(value) * ns;
        self.ns += ns;
    }

    fn value(self) -> Option<u64> {
        Some(self.sum.checked_div(self.ns)? as u64)
    }
}

/// A sample counts in each bin for as long as it covers it.
fn spread(value: u32, (from, to): Stretch, bins: &mut Bins<Mean>) {
    bins.at(to.saturating_sub(1));
    let width = bins.width_ns();
    for start in (from / width..to.div_ceil(width)).map(|index| index * width) {
        let covered = (start.max(from), start.saturating_add(width).min(to));
        bins.at(start).add(value, covered);
    }
}

fn unsampled(bins: &Bins<Mean>) -> Vec<[usize; 2]> {
    let steps = bins.all.iter().positions(|bin| bin.ns == 0);
    let joined = |one: [usize; 2], next: [usize; 2]| match one[1] == next[0] {
        true => Ok([one[0], next[1]]),
        false => Err((one, next)),
    };
    steps
        .map(|step| [step, step + 1])
        .coalesce(joined)
        .collect()
}

#[derive(Debug, Default)]
pub struct Counters {
    /// By the device's id and the metric's number.
    over_time: BTreeMap<(u32, usize), Bins<Mean>>,
    pub labels: BTreeMap<u32, String>,
    /// By the key of the kernel, and by metric.
    by_kernel: BTreeMap<Key, [Mean; Metric::ALL.len()]>,
}

impl Counters {
    /// `commands` are all that ran in its time, unless that begins before `swept`.
    pub fn add(&mut self, reading: &Reading, swept: u64, commands: &[DeviceWork]) {
        let kernel = filling(reading, commands).filter(|_| reading.time.0 >= swept);
        for (metric, value) in reading.values.iter().enumerate() {
            if let Some(value) = *value {
                let bins = self.over_time.entry((reading.device, metric)).or_default();
                spread(value, reading.time, bins);
                if let Some(key) = kernel {
                    self.by_kernel.entry(key).or_default()[metric].add(value, reading.time);
                }
            }
        }
    }

    pub fn entries(&self) -> Vec<MetricEntry> {
        let entry = |(&(device, metric), bins): (&(u32, usize), &Bins<Mean>)| {
            let (_, name, unit) = Metric::ALL[metric];
            MetricEntry {
                device: self.labels.get(&device).cloned().unwrap_or_default(),
                name: name.into(),
                unit: unit.into(),
                mean: bins.total().value().unwrap_or(0),
                over_time: bins.series(|bin| bin.value().unwrap_or(0)),
                unsampled: unsampled(bins),
            }
        };
        self.over_time.iter().map(entry).collect()
    }

    /// The means of the samples that a kernel filled, by the metric's name.
    pub fn of_kernel(&self, key: Key) -> BTreeMap<String, u64> {
        let means = self.by_kernel.get(&key).into_iter().flatten();
        let named =
            |(mean, (_, name, _)): (&Mean, (_, &str, _))| Some((name.into(), mean.value()?));
        means.zip(Metric::ALL).filter_map(named).collect()
    }
}

fn filling(reading: &Reading, commands: &[DeviceWork]) -> Option<Key> {
    let (from, to) = reading.time;
    let overlaps = |its: &&DeviceWork| its.time.0 < to && from < its.time.1;
    let mut inside = Vec::from_iter(commands.iter().filter(overlaps));
    inside.retain(|its| its.key.device == reading.device);
    let mut by_key = BTreeMap::new();
    let kernels = inside.iter().filter(|its| its.state == State::Kernel);
    for its in kernels.filter(|its| its.counts) {
        let ns = its.time.1.min(to).saturating_sub(its.time.0.max(from));
        add_count(&mut by_key, its.key, ns);
    }
    let (key, _) = by_key.into_iter().max_by_key(|&(_, ns)| ns)?;
    let [own, others] = [true, false].map(|is_own| {
        let chosen = inside.iter().filter(|its| (its.key == key) == is_own);
        Stretches::until(to, chosen.map(|its| its.time)).within(reading.time)
    });
    let needed = to.saturating_sub(from) / 100 * FILLING_PERCENT;
    (own >= needed.max(1) && others <= to - from - needed).then_some(key)
}
