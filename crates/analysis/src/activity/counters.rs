//! The devices' own counters, over time and by kernel.

use std::collections::BTreeMap;

use record::Metric;

use super::log::{DeviceWork, Reading, State};
use crate::bins::{Bin, Bins};
use crate::evidence::Key;
use crate::stretches::Stretches;
use crate::summary::{MetricEntry, Series};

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
        *self = self.joined(Self {
            sum: value.into(),
            count: 1,
        });
    }

    fn value(self) -> Option<u64> {
        self.sum.checked_div(self.count)
    }
}

#[derive(Debug, Default)]
pub struct Counters {
    /// By the device's id and the metric's number, with the device's label.
    over_time: BTreeMap<(u32, usize), Bins<Mean>>,
    pub labels: BTreeMap<u32, String>,
    /// By the key of the kernel.
    by_kernel: BTreeMap<(Key, usize), Mean>,
}

impl Counters {
    /// `commands` are all that ran in its time, unless that begins before `swept`.
    pub fn add(&mut self, reading: &Reading, swept: u64, commands: &[DeviceWork]) {
        let kernel = (reading.time.0 >= swept)
            .then(|| filling(reading, commands))
            .flatten();
        for (metric, value) in reading.values.iter().enumerate() {
            if let Some(value) = *value {
                self.over_time
                    .entry((reading.device, metric))
                    .or_default()
                    .at(reading.time.1)
                    .add(value);
                kernel.inspect(|&key| self.by_kernel.entry((key, metric)).or_default().add(value));
            }
        }
    }

    pub fn entries(&self) -> Vec<MetricEntry> {
        let entry = |(&(device, metric), bins): (&(u32, usize), &Bins<Mean>)| {
            let (_, name, unit) = Metric::ALL[metric];
            // A sample covers the time since the one before.
            let mut next = 0;
            let mut values: Vec<_> = bins
                .all
                .iter()
                .rev()
                .map(|bin| {
                    next = bin.value().unwrap_or(next);
                    next
                })
                .collect();
            values.reverse();
            MetricEntry {
                device: self.labels.get(&device).cloned().unwrap_or_default(),
                name: name.into(),
                unit: unit.into(),
                mean: bins
                    .all
                    .iter()
                    .copied()
                    .fold(Mean::default(), Bin::joined)
                    .value()
                    .unwrap_or(0),
                over_time: Series {
                    step_ns: bins.width_ns(),
                    values,
                },
            }
        };
        self.over_time.iter().map(entry).collect()
    }

    /// The means of the samples that each kernel filled, by the metric's name.
    pub fn by_kernel(&self) -> BTreeMap<Key, BTreeMap<String, u64>> {
        let mut kernels = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (&(key, metric), mean) in &self.by_kernel {
            kernels.entry(key).or_default().extend(
                mean.value()
                    .map(|mean| (Metric::ALL[metric].1.into(), mean)),
            );
        }
        kernels
    }
}

fn filling(reading: &Reading, commands: &[DeviceWork]) -> Option<Key> {
    let (from, to) = reading.time;
    let inside: Vec<_> = commands
        .iter()
        .filter(|command| {
            command.key.device == reading.device && command.time.0 < to && from < command.time.1
        })
        .collect();
    let mut by_key = BTreeMap::<Key, u64>::new();
    for kernel in inside
        .iter()
        .filter(|command| command.state == State::Kernel && command.counts)
    {
        let total = by_key.entry(kernel.key).or_default();
        *total = total.saturating_add(
            kernel
                .time
                .1
                .min(to)
                .saturating_sub(kernel.time.0.max(from)),
        );
    }
    let (key, _) = by_key.into_iter().max_by_key(|&(_, ns)| ns)?;
    let [own, others] = [true, false].map(|is_own| {
        let times = inside
            .iter()
            .filter(|command| (command.key == key) == is_own)
            .map(|command| command.time);
        Stretches::until(to, times).within(reading.time)
    });
    let needed = to.saturating_sub(from) / 100 * FILLING_PERCENT;
    (own >= needed.max(1) && others <= to - from - needed).then_some(key)
}
