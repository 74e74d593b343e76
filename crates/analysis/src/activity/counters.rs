//! The devices' own counters, over time and by kernel.

use std::collections::BTreeMap;

use record::Metric;

use super::log::{DeviceWork, Reading, State};
use crate::bins::{Bin, Bins};
use crate::evidence::Key;
use crate::stretches::Stretches;
use crate::summary::{MetricEntry, add_count};

/// A kernel fills a sample if it runs for this many percent of it, and others for no more than the rest.
const FILLING_PERCENT: u64 = 90;

#[derive(Clone, Copy, Debug, Default)]
struct Mean {
    sum: u64,
    count: u64,
}

impl Bin for Mean {
    fn joined(self, next: Self) -> Self {
        Self {
            sum: self.sum + next.sum,
            count: self.count + next.count,
        }
    }
}

impl Mean {
    fn add(&mut self, value: u32) {
        self.sum += u64::from(value);
        self.count += 1;
    }

    fn value(self) -> Option<u64> {
        self.sum.checked_div(self.count)
    }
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
                bins.at(reading.time.1).add(value);
                kernel.inspect(|&key| self.by_kernel.entry(key).or_default()[metric].add(value));
            }
        }
    }

    pub fn entries(&self) -> Vec<MetricEntry> {
        let entry = |(&(device, metric), bins): (&(u32, usize), &Bins<Mean>)| {
            let (_, name, unit) = Metric::ALL[metric];
            // A sample covers the time since the one before.
            let (mut over_time, mut next) = (bins.series(|_| 0), 0);
            for (value, bin) in over_time.values.iter_mut().zip(&bins.all).rev() {
                next = bin.value().unwrap_or(next);
                *value = next;
            }
            MetricEntry {
                device: self.labels.get(&device).cloned().unwrap_or_default(),
                name: name.into(),
                unit: unit.into(),
                mean: bins.total().value().unwrap_or(0),
                over_time,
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
