//! Figures over time, and histograms.

use analysis::summary::{Breakdown, Series};
use analysis::units::{bytes, duration};
use analysis::{Distribution, Summary};
use maud::{Markup, html};
use record::text::escape;

use crate::table::percent;

const MAX_DEVICES: usize = 16;
const MAX_METRICS: usize = 40;
const COLUMNS: usize = 24;

pub fn over_time(summary: &Summary) -> Markup {
    let has_series = |device: &&Breakdown| !device.kernels_over_time.is_empty();
    let devices: Vec<_> = summary.breakdown.iter().filter(has_series).collect();
    // All charts share one axis.
    let walls = summary.breakdown.iter().map(|device| device.wall_ns);
    let end_ns = walls.max().unwrap_or(0);
    let left_out = devices.len().saturating_sub(MAX_DEVICES)
        + summary.metrics.len().saturating_sub(MAX_METRICS);
    let memory = &summary.memory;
    html! {
        @for device in devices.iter().take(MAX_DEVICES) { (device_use(device, end_ns)) }
        @if !memory.over_time.is_empty() {
            @let whose = if summary.processes.is_empty() { "" } else { ", of the process with the most" };
            (chart(&format!("Device memory{whose}"), &bytes(memory.peak_bytes), end_ns, area("memory", &memory.over_time, memory.peak_bytes, end_ns)))
        }
        @for metric in summary.metrics.iter().take(MAX_METRICS) {
            @let highest = metric.over_time.highest();
            @let top = if metric.unit == "%" { highest.max(100) } else { highest };
            @let title = format!("{}: {}, {} {} on average", metric.device, metric.name, metric.mean, metric.unit);
            (chart(&title, &format!("{top} {}", metric.unit), end_ns, area("metric", &metric.over_time, top, end_ns)))
        }
        @if left_out > 0 { p.hint { (left_out) " more charts are left out." } }
    }
}

fn device_use(device: &Breakdown, end_ns: u64) -> Markup {
    let (kernels, transfers) = (&device.kernels_over_time, &device.transfers_over_time);
    let mut both = kernels.clone();
    for (ns, more) in both.values.iter_mut().zip(&transfers.values) {
        *ns = ns.saturating_add(*more);
    }
    let whose = match &device.process {
        Some(process) => format!("{process}: {}", device.place()),
        None => device.place(),
    };
    let title = format!("{whose}: busy in kernels, and above them in transfers");
    let areas = html! { (area("part1", &both, kernels.step_ns, end_ns)) (area("part0", kernels, kernels.step_ns, end_ns)) };
    chart(&title, "100%", end_ns, areas)
}

fn chart(title: &str, top: &str, end_ns: u64, areas: Markup) -> Markup {
    html! {
        figure.chart {
            figcaption { span { (escape(title)) } span { "top: " (escape(top)) } }
            svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label=(escape(title)) { (areas) }
            .axis { span { "0" } @for quarter in 1..=4 { span { (duration(end_ns / 4 * quarter)) } } }
        }
    }
}

fn area(class: &str, series: &Series, top: u64, end_ns: u64) -> Markup {
    let steps = (1..).zip(&series.values).map(|(step, &value): (u64, _)| {
        let right = percent(step.saturating_mul(series.step_ns), end_ns);
        format!("V{:.1}H{right}", 100.0 - percent(value, top))
    });
    html! { path class=(class) d={ "M0 100" (steps.collect::<String>()) "V100Z" } {} }
}

/// Lengths go by their logarithm, from the shortest to the longest.
pub fn histogram(time: &Distribution) -> Markup {
    let Some((least, most)) = time.min_ns().zip(time.max_ns()) else {
        return html! {};
    };
    let log = |ns: u64| (ns.clamp(least, most).max(1) as f64).ln();
    let mut columns = [0_u64; COLUMNS];
    for (ns, count) in time.histogram() {
        let place = (log(ns) - log(least)) / (log(most) - log(least)).max(f64::EPSILON);
        let column = &mut columns[((place * COLUMNS as f64) as usize).min(COLUMNS - 1)];
        *column = column.saturating_add(count);
    }
    let highest = columns.iter().copied().max().unwrap_or(0);
    // A single slow launch must show.
    let used = (0..COLUMNS).zip(columns).filter(|&(_, count)| count > 0);
    let bars = used
        .map(|(at, count)| format!("M{at} 100v-{:.0}h.8V100Z", percent(count, highest).max(8.0)));
    let [least, most] = [least, most].map(duration);
    html! {
        .histogram {
            span { (least) }
            svg viewBox={ "0 0 " (COLUMNS) " 100" } preserveAspectRatio="none" role="img" aria-label={ "Histogram of lengths, from " (least) " to " (most) } {
                path.part0 d=(bars.collect::<String>()) {}
            }
            span { (most) }
        }
    }
}
