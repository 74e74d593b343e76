//! A device's own counters, as plots.

use std::ffi::{CStr, CString};
use std::sync::Mutex;

use os::locks::lock;
use record::{Metric, Sample};
use rustc_hash::FxHashMap;

/// By the device's id and the metric's number: the plot's name, and a value that it does not have yet.
#[derive(Default)]
pub struct Metrics(Mutex<FxHashMap<(u32, usize), Plot>>);

type Plot = (&'static CStr, Option<u32>);

impl Metrics {
    pub fn add(&self, sample: &Sample<'_>) {
        // Tracy knows a plot by the address of its name.
        let name = |metric: Metric| {
            let name = CString::new(metric.plot_name(sample.device)).unwrap_or_default();
            &*Box::leak(name.into_boxed_c_str())
        };
        let mut plots = lock(&self.0);
        for (metric, value) in sample.known() {
            let plot = plots.entry((sample.device.id, metric as usize));
            plot.or_insert_with(|| (name(metric), None)).1 = Some(value);
        }
    }

    pub fn plot(&self, plot: impl Fn(&'static CStr, i64)) {
        for (name, value) in lock(&self.0).values_mut() {
            value.take().inspect(|&value| plot(name, value.into()));
        }
    }
}
