//! Which figures of a run are drawn over time.

use std::cmp::Reverse;

use analysis::Summary;
use analysis::summary::{Breakdown, Memory, MetricEntry};
use analysis::units::{bytes, share};
use itertools::{Itertools, chain};
use maud::{Markup, html};
use record::text::escape;

use crate::chart::{Chart, Layer, on_one_axis, rounded_up};

/// So many charts of each kind are open, and so many are on the page.
const DEVICES: (usize, usize) = (3, 16);
const COUNTERS: (usize, usize) = (3, 40);
/// The height of a step that one part fills.
const WHOLE: u64 = 100_000;
const ROUND_TOPS: [u64; 7] = [1, 2, 3, 4, 5, 6, 8];

pub fn over_time(summary: &Summary) -> Markup {
    let devices = summary.breakdown.iter();
    let mut devices = Vec::from_iter(devices.filter(|its| its.part_over_time(0).is_some()));
    devices.sort_by_key(|device| Reverse(device.wall_ns));
    let walls = summary.breakdown.iter().map(|device| device.wall_ns);
    let end_ns = walls.max().unwrap_or(0);
    let (mut varying, steady): (Vec<_>, Vec<_>) =
        summary.metrics.iter().partition(|its| varies(its));
    // How far a unit was used tells more than a clock.
    varying.sort_by_key(|metric| metric.unit != "%");

    let left_out =
        devices.len().saturating_sub(DEVICES.1) + varying.len().saturating_sub(COUNTERS.1);
    let is_of_several = !summary.processes.is_empty();
    let has_devices = !devices.is_empty();
    let mut devices = devices.into_iter().take(DEVICES.1).map(device);
    let mut counters = varying
        .into_iter()
        .take(COUNTERS.1)
        .map(|its| counter(its, end_ns));
    let mut charts = Vec::from_iter(chain!(
        devices.by_ref().take(DEVICES.0),
        memory("Device memory", &summary.memory, is_of_several, end_ns),
        memory(
            "Host memory in buffers",
            &summary.host_memory,
            is_of_several,
            end_ns
        ),
        counters.by_ref().take(COUNTERS.0),
    ));
    let shown = charts.len();
    charts.extend(chain!(devices, counters));
    html! {
        @if !charts.is_empty() {
            p.hint {
                @if has_devices { "The colours are those of “Where the time went”. " }
                @else { "When the device was busy is not known, since only some commands were timed. " }
                @if is_of_several { "Each process's time counts from its own first call, and the longest come first. " }
                @if !summary.metrics.is_empty() { "Hatched time was not sampled. " }
                "Point at a chart, or use the arrow keys in it, to read its values."
            }
            (on_one_axis(&charts, shown))
        }
        @if left_out > 0 { p.hint { "Left out: " (left_out) " more charts." } }
        (steady_counters(&steady))
    }
}

fn device(device: &Breakdown) -> Chart {
    let step_ns = device.kernels_over_time.step_ns;
    let layer = |(index, name, _): (usize, &str, u64)| {
        let values = (0_u64..).zip(&device.part_over_time(index)?.values);
        let steps = values.map(|(step, &ns)| {
            // The last step is shorter.
            let length_ns =
                step_ns.min(device.wall_ns.saturating_sub(step.saturating_mul(step_ns)));
            let height = ns as f64 / length_ns.max(1) as f64 * WHOLE as f64;
            let words = (ns > 0).then(|| share(ns.min(length_ns), length_ns));
            Some((height as u64, words.unwrap_or_default()))
        });
        Some(Layer {
            class: format!("part{index}"),
            name: name.into(),
            steps: steps.collect(),
        })
    };
    Chart {
        title: chain!(device.process.clone(), [device.place()]).join(": "),
        remark: "share of each moment".into(),
        step_ns,
        end_ns: device.wall_ns,
        top: (WHOLE, "100%".into()),
        layers: device.used_parts().filter_map(layer).collect(),
        is_tall: true,
    }
}

fn memory(name: &str, memory: &Memory, is_of_several: bool, end_ns: u64) -> Option<Chart> {
    let (series, top) = (
        &memory.over_time,
        rounded_up(memory.peak_bytes, &ROUND_TOPS),
    );
    let whose = if is_of_several {
        ", of the process with the most"
    } else {
        ""
    };
    (!series.is_empty()).then(|| Chart {
        title: format!("{name}{whose}"),
        remark: format!("peak {}", bytes(memory.peak_bytes)),
        step_ns: series.step_ns,
        end_ns: end_ns.min(series.step_ns.saturating_mul(series.values.len() as u64)),
        top: (top, bytes(top)),
        layers: vec![Layer {
            class: "level".into(),
            name: name.to_lowercase(),
            steps: series
                .values
                .iter()
                .map(|&its| Some((its, bytes(its))))
                .collect(),
        }],
        is_tall: false,
    })
}

fn counter(metric: &MetricEntry, end_ns: u64) -> Chart {
    let highest = metric.over_time.highest();
    let top = rounded_up(highest, &ROUND_TOPS);
    let [peak, mean] = [highest, metric.mean].map(|value| reading(metric, value));
    let steps = metric
        .sampled()
        .map(|value| Some((value?, reading(metric, value?))));
    Chart {
        title: format!("{}: {}", metric.device, metric.name),
        remark: format!("mean {mean}, peak {peak}"),
        step_ns: metric.over_time.step_ns,
        end_ns,
        top: (top, reading(metric, top)),
        layers: vec![Layer {
            class: "level".into(),
            name: metric.name.clone(),
            steps: steps.collect(),
        }],
        is_tall: false,
    }
}

fn reading(metric: &MetricEntry, value: u64) -> String {
    match &*metric.unit {
        "%" => format!("{value}%"),
        unit => format!("{value} {unit}"),
    }
}

/// By more than 2% of its peak, and more than its last digit.
fn varies(metric: &MetricEntry) -> bool {
    let range = metric.sampled().flatten().minmax().into_option();
    range.is_some_and(|(lowest, highest)| highest - lowest > (highest / 50).max(1))
}

/// A flat chart says no more than its mean.
fn steady_counters(metrics: &[&MetricEntry]) -> Markup {
    let devices = Vec::from_iter(metrics.chunk_by(|one, other| one.device == other.device));
    let words = |its: &&MetricEntry| format!("{} {}", its.name, reading(its, its.mean));
    html! {
        @for all in devices.iter().take(DEVICES.0) {
            p.steady { "Steady on " (escape(&all[0].device)) ": " (escape(&all.iter().map(words).join(", "))) "." }
        }
        @if devices.len() > DEVICES.0 { p.hint { "Left out: the steady counters of " (devices.len() - DEVICES.0) " more." } }
    }
}
