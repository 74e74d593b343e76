//! Each kernel's flops for a byte and for a second, under the roof of its device's peaks.

use std::ops::RangeInclusive;

use analysis::units::{bandwidth, flops_per_second};
use inspected::{Kernel, Peaks};
use itertools::Itertools;
use maud::{Markup, html};
use record::text::escape;

const WIDTH: f64 = 720.0;
const HEIGHT: f64 = 400.0;
/// Where the axes' lowest and highest values are drawn.
const ACROSS: [f64; 2] = [135.0, WIDTH - 30.0];
const UP: [f64; 2] = [HEIGHT - 60.0, 20.0];

struct Point<'a> {
    id: &'a str,
    name: &'a str,
    flops_per_byte: f64,
    flops_per_second: f64,
}

/// One for each device. Each kernel comes with the id of its section.
pub fn rooflines(kernels: &[(&String, &Kernel)]) -> Markup {
    let devices = kernels
        .iter()
        .filter_map(|(_, its)| Some((&its.device, its.limit?.peaks)));
    html! {
        @for (device, peaks) in devices.unique_by(|its| its.0) {
            @let own = kernels.iter().filter(|its| its.1.device == *device && its.1.limit.is_some()).collect_vec();
            @let points = own.iter().filter_map(|(id, its)| point(id, its)).collect_vec();
            figure.roofline {
                (chart(&points, peaks))
                figcaption {
                    p.hint {
                        (escape(device)) " reaches " (bandwidth(peaks.bytes_per_second as u64, 1_000_000_000)) " and "
                        (flops_per_second(peaks.single_flops_per_second)) " in single precision"
                        @if let Some(peak) = peaks.double_flops_per_second { ", or " (flops_per_second(peak)) " in double (dashed)" }
                        ". A kernel under the slope is limited by bandwidth, and one under the flat part by arithmetic. "
                        "Its distance from the roof is what could be gained at best, unless its data fit into a cache."
                        @if points.len() < own.len() { " Kernels with no flops or no bytes are not drawn." }
                    }
                    ol { @for its in &points { li { a href={ "#" (its.id) } { (escape(its.name)) } ": " (its.figures()) } } }
                }
            }
        }
    }
}

fn point<'a>(id: &'a str, kernel: &'a Kernel) -> Option<Point<'a>> {
    let (flops, bytes) = (kernel.counts?.flops, kernel.distinct?.bytes());
    (flops > 0 && bytes > 0).then_some(Point {
        id,
        name: &kernel.name,
        flops_per_byte: flops as f64 / bytes as f64,
        flops_per_second: flops as f64 * 1e9 / kernel.time_ns?.max(1) as f64,
    })
}

impl Point<'_> {
    fn figures(&self) -> String {
        format!(
            "{} at {:.2} flops a byte",
            flops_per_second(self.flops_per_second),
            self.flops_per_byte
        )
    }
}

/// It is logarithmic, and ends at powers of ten.
struct Axis {
    powers: RangeInclusive<i32>,
    ends: [f64; 2],
}

impl Axis {
    fn around(values: impl Iterator<Item = f64>, ends: [f64; 2]) -> Self {
        let (low, high) = values
            .map(f64::log10)
            .minmax()
            .into_option()
            .unwrap_or_default();
        Self {
            powers: (low - 0.1).floor() as i32..=(high + 0.1).ceil() as i32,
            ends,
        }
    }

    fn at(&self, value: f64) -> f64 {
        let (low, high) = (
            f64::from(*self.powers.start()),
            f64::from(*self.powers.end()),
        );
        (self.ends[0] + (value.log10() - low) / (high - low) * (self.ends[1] - self.ends[0]))
            .round()
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        self.powers.clone().map(|power| 10_f64.powi(power))
    }
}

fn chart(points: &[Point<'_>], peaks: Peaks) -> Markup {
    let ridge = |peak: f64| peak / peaks.bytes_per_second;
    let roofs = [
        ("single", Some(peaks.single_flops_per_second)),
        ("double", peaks.double_flops_per_second),
    ];
    let roofs = roofs
        .iter()
        .filter_map(|&(name, peak)| Some((name, peak?)))
        .collect_vec();
    let ridges = roofs
        .iter()
        .flat_map(|its| [ridge(its.1) / 3.0, ridge(its.1) * 3.0]);
    let across = Axis::around(
        points.iter().map(|its| its.flops_per_byte).chain(ridges),
        ACROSS,
    );
    let lowest = across.ticks().next().unwrap_or(1.0) * peaks.bytes_per_second;
    let heights = roofs.iter().map(|its| its.1).chain([lowest]);
    let up = Axis::around(
        points.iter().map(|its| its.flops_per_second).chain(heights),
        UP,
    );
    html! {
        svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="group" aria-label="Roofline" {
            @for tick in across.ticks() {
                line x1=(across.at(tick)) x2=(across.at(tick)) y1=(UP[0]) y2=(UP[1]) {}
                text x=(across.at(tick)) y=(UP[0] + 22.0) text-anchor="middle" { (tick as f32) }
            }
            @for tick in up.ticks() {
                line x1=(ACROSS[0]) x2=(ACROSS[1]) y1=(up.at(tick)) y2=(up.at(tick)) {}
                text x=(ACROSS[0] - 8.0) y=(up.at(tick) + 4.0) text-anchor="end" { (flops_per_second(tick).replace(".00 ", " ").replace(".0 ", " ")) }
            }
            text x=((ACROSS[0] + ACROSS[1]) / 2.0) y=(HEIGHT - 10.0) text-anchor="middle" { "flops for each distinct byte" }
            @for (name, peak) in roofs {
                polyline class=(name) points=(format!("{},{} {},{y} {},{y}", ACROSS[0], up.at(lowest), across.at(ridge(peak)), ACROSS[1], y = up.at(peak))) {}
            }
            @for (point, number) in points.iter().zip(1..) {
                @let (x, y) = (across.at(point.flops_per_byte), up.at(point.flops_per_second));
                a href={ "#" (point.id) } {
                    title { (escape(point.name)) ": " (point.figures()) }
                    circle cx=(x) cy=(y) r="10" {}
                    text x=(x) y=(y + 4.5) text-anchor="middle" { (number) }
                }
            }
        }
    }
}
