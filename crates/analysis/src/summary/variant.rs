//! The kernels of one name, told apart by what they were built from.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::{Itertools, chain};
use record::{Metric, Resources, WorkSize};
use serde::{Deserialize, Serialize};

use super::{Limited, added_up, error_of_sum, is_zero, sum};
use crate::distribution::Distribution;
use crate::units::{bytes, counted, duration};

/// A first launch that starts later than this may have held a build or an upload.
const LATE_START_NS: u64 = 1_000_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Variant {
    /// A hash of its program and options, which is the same in every run.
    pub id: String,
    pub count: u64,
    pub timed: u64,
    pub total_ns: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub error_ns: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub missed_ns: u64,
    pub options: String,
    /// All of a short program, or the kernel's part of a long one.
    pub source: Option<String>,
    pub source_line: u32,
    #[serde(flatten)]
    pub resources: Resources,
    pub first: First,
    /// Of the launches after the first.
    pub steady_mean_ns: Option<u64>,
    /// The most expensive first.
    pub shapes: Vec<Shape>,
    /// The means of the device's counters while it filled whole samples, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<String, u64>,
    /// `memory` or `compute`, where those counters leave no doubt.
    pub bound: Option<String>,
    pub time: Distribution,
}

/// The first launch. In a merged summary, the sums of `count` of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct First {
    pub count: u64,
    pub device_ns: u64,
    /// In its enqueue call.
    pub host_ns: u64,
    /// How long the devices were idle from the start of that call to its own.
    pub delay_ns: u64,
}

/// The launches of one work size. Without `global`, all those that have no entry of their own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Shape {
    pub global: Vec<u64>,
    /// Empty where the driver chose it.
    pub local: Vec<u64>,
    pub count: u64,
    pub total_ns: u64,
}

impl Shape {
    const KEPT: usize = 32;

    pub(crate) fn new(work: WorkSize, count: u64, total_ns: u64) -> Self {
        let [global, local] = [work.global, work.local]
            .map(|sizes| sizes.into_iter().take_while(|&size| size > 0).collect());
        Self {
            global,
            local,
            count,
            total_ns,
        }
    }

    /// `640x480 in groups of 16x16`.
    pub fn describe(&self) -> String {
        let [global, local] = [&self.global, &self.local].map(|sizes| sizes.iter().join("x"));
        match (global.is_empty(), local.is_empty()) {
            (true, _) => "other sizes".into(),
            (_, true) => global,
            _ => format!("{global} in groups of {local}"),
        }
    }

    fn added_up(all: Vec<Self>) -> Vec<Self> {
        let sizes = |its: &Self| (its.global.clone(), its.local.clone());
        let mut all = added_up(all, sizes, Self::merge);
        all.sort_by_key(|its| (its.global.is_empty(), Reverse(its.total_ns)));
        Self::limit(&mut all, Self::KEPT);
        all
    }
}

impl Limited for Shape {
    fn others() -> Self {
        Self::default()
    }

    fn merge(&mut self, other: &Self) {
        self.count = sum([self.count, other.count]);
        self.total_ns = sum([self.total_ns, other.total_ns]);
    }
}

impl Variant {
    /// The id of the one that stands for the programs beyond a limit.
    pub(crate) const OTHERS: &str = "others";

    fn is_estimated(&self) -> bool {
        self.timed < self.count && self.total_ns != self.time.total_ns()
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        let totals = [&*self, other].map(|its| (its.is_estimated(), its.error_ns, its.missed_ns));
        self.error_ns = error_of_sum(totals);
        self.missed_ns = sum([self.missed_ns, other.missed_ns]);
        self.count = sum([self.count, other.count]);
        self.timed = sum([self.timed, other.timed]);
        self.total_ns = sum([self.total_ns, other.total_ns]);
        self.first = First {
            count: sum([self.first.count, other.first.count]),
            device_ns: sum([self.first.device_ns, other.first.device_ns]),
            host_ns: sum([self.first.host_ns, other.first.host_ns]),
            delay_ns: sum([self.first.delay_ns, other.first.delay_ns]),
        };
        self.time.merge(&other.time);
        self.shapes.extend(other.shapes.iter().cloned());
        if self.source.is_none() {
            self.source.clone_from(&other.source);
        }
        if self.counters.is_empty() {
            self.counters.clone_from(&other.counters);
        }
        self.work_out();
    }

    pub(crate) fn drop_details(&mut self) {
        (self.source, self.shapes, self.counters) = Default::default();
        self.time.drop_histogram();
    }

    /// What there is to say of it, besides its times, sizes and options.
    pub fn facts(&self) -> Vec<String> {
        let sizes = [
            (self.resources.local_bytes, "local memory"),
            (self.resources.private_bytes, "private memory"),
            (self.resources.spill_bytes, "spills"),
        ];
        let sizes = sizes.into_iter().filter_map(|(size, what)| {
            // NVIDIA gives 1 for none.
            let size = bytes(size.filter(|&size| size > 1)?);
            Some(format!("{size} of {what}"))
        });
        let bound = self.bound.as_ref().map(|bound| format!("{bound}-bound"));
        let registers = self.resources.registers.map(|its| counted(its, "register"));
        let [host_ns, delay_ns] =
            [self.first.host_ns, self.first.delay_ns].map(|ns| ns / self.first.count.max(1));
        let lazy = (delay_ns >= LATE_START_NS).then(|| {
            let [host, delay] = [host_ns, delay_ns].map(duration);
            format!("the device idled {delay} for its first launch, whose call took {host}")
        });
        chain!(bound, registers, sizes, lazy).collect()
    }

    /// Fills in what follows from the other fields.
    pub(crate) fn work_out(&mut self) {
        self.shapes = Shape::added_up(std::mem::take(&mut self.shapes));
        // A budget times some launches more densely than others, which only the total allows for.
        let (total_ns, count) = match self.is_estimated() && self.timed > self.first.count {
            true => (self.total_ns, self.count),
            false => (self.time.total_ns(), self.time.count()),
        };
        let steady_ns = total_ns.saturating_sub(self.first.device_ns);
        self.steady_mean_ns = steady_ns.checked_div(count.saturating_sub(self.first.count));
        self.bound = self.limit().map(String::from);
    }

    /// One unit must be at least half used, and half as much again as the other.
    fn limit(&self) -> Option<&'static str> {
        let of = |metric: Metric| self.counters.get(Metric::ALL[metric as usize].1).copied();
        let floating_point = of(Metric::Fp32).max(of(Metric::Fp64));
        let compute = floating_point.max(of(Metric::Integer))?;
        let memory = of(Metric::DramBandwidth)?;
        let limits = |used: u64, other: u64| used >= 50 && used / 3 >= other / 2;
        let by_memory = limits(memory, compute).then_some("memory");
        by_memory.or(limits(compute, memory).then_some("compute"))
    }
}
