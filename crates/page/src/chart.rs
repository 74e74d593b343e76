//! Draws figures over time, all on one axis.

use analysis::units::duration;
use itertools::Itertools;
use maud::{Markup, html};
use record::text::escape;

use crate::table::percent;

const MAX_TICKS: u64 = 8;

/// One figure of a chart. It lies on top of those before it.
pub struct Layer {
    pub class: String,
    pub name: String,
    /// For each step that was measured, its height and its value in words.
    pub steps: Vec<Option<(u64, String)>>,
}

pub struct Chart {
    pub title: String,
    /// Such as its peak.
    pub remark: String,
    pub step_ns: u64,
    /// When its process ended.
    pub end_ns: u64,
    /// The height of its upper edge, and that in words.
    pub top: (u64, String),
    pub layers: Vec<Layer>,
    pub is_tall: bool,
}

/// The least round number that is not below `value`, of those that begin with one of `starts`.
pub fn rounded_up(value: u64, starts: &[u64]) -> u64 {
    let powers = (0..=u64::MAX.ilog10()).map(|exponent| 10_u64.pow(exponent));
    let mut round =
        powers.flat_map(|power| starts.iter().map(move |its| its.saturating_mul(power)));
    round.find(|&its| its >= value).unwrap_or(u64::MAX)
}

/// The first `shown` charts are open. The reader can unfold the rest.
pub fn on_one_axis(charts: &[Chart], shown: usize) -> Markup {
    let Some(end_ns) = charts.iter().map(|chart| chart.end_ns.max(1)).max() else {
        return html! {};
    };
    let tick_ns = rounded_up(end_ns.div_ceil(MAX_TICKS), &[1, 2, 5]);
    let units = [(1_000_000_000, "s"), (1_000_000, "ms"), (1000, "us")];
    let unit = units.into_iter().find(|&(ns, _)| end_ns >= ns);
    let (unit_ns, unit) = unit.unwrap_or((1, "ns"));
    let (open, folded) = charts.split_at(shown.min(charts.len()));
    html! {
        .charts data-end=(end_ns) data-unit=(unit) data-unit-ns=(unit_ns) style={ "--tick:" (percent(tick_ns, end_ns)) "%" } {
            @for chart in open { (chart.draw(end_ns)) }
            @if !folded.is_empty() {
                details {
                    summary { "More charts (" (folded.len()) ")" }
                    @for chart in folded { (chart.draw(end_ns)) }
                }
            }
            .axis role="img" aria-label={ "Time, from 0 to " (duration(end_ns)) } {
                div {
                    @for ns in (0..=end_ns / tick_ns).map(|tick| tick * tick_ns) {
                        span style={ "left:" (percent(ns, end_ns)) "%" } { (ns as f64 / unit_ns as f64) " " (unit) }
                    }
                }
            }
        }
    }
}

impl Chart {
    fn draw(&self, axis_ns: u64) -> Markup {
        let steps = self.layers.iter().map(|layer| layer.steps.len()).max();
        let mut heights = vec![0_u64; steps.unwrap_or(0)];
        let mut areas = Vec::new();
        for layer in &self.layers {
            for (height, step) in heights.iter_mut().zip(&layer.steps) {
                *height = height.saturating_add(step.as_ref().map_or(0, |its| its.0));
            }
            let words = layer.steps.iter();
            let mut words = words.map(|step| step.as_ref().map_or("", |its| &its.1));
            areas.push(html! {
                path class=(layer.class) d=(self.outline(&heights, axis_ns)) data-name=(escape(&layer.name)) data-values=(escape(&words.join("|"))) {}
            });
        }
        html! {
            figure.chart.tall[self.is_tall] {
                figcaption { span { (escape(&self.title)) } span.hint { (escape(&self.remark)) } }
                .scale {
                    span { (escape(&self.top.1)) }
                    span { "0" }
                }
                .plot aria-label=(escape(&self.title)) data-step=(self.step_ns) data-end=(self.end_ns) {
                    @for (from, to) in self.gaps(heights.len()) {
                        .gap style={ "left:" (percent(from, axis_ns)) "%;width:" (percent(to - from, axis_ns)) "%" } {}
                    }
                    // Each area reaches down to zero, so the highest is drawn first.
                    svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true" {
                        @for area in areas.iter().rev() { (area) }
                    }
                }
            }
        }
    }

    fn start_of(&self, step: usize) -> u64 {
        self.step_ns.saturating_mul(step as u64).min(self.end_ns)
    }

    fn outline(&self, heights: &[u64], axis_ns: u64) -> String {
        let (mut path, mut step) = (String::from("M0 100"), 0);
        let levels = heights.iter().map(|&its| percent(its, self.top.0));
        for (count, level) in levels.map(f64::round).dedup_with_count() {
            step += count;
            path += &format!(
                "V{}H{}",
                100.0 - level,
                percent(self.start_of(step), axis_ns)
            );
        }
        path + "V100Z"
    }

    /// The stretches in which nothing was measured.
    fn gaps(&self, steps: usize) -> Vec<(u64, u64)> {
        let is_measured = |step: &usize| {
            let mut values = self.layers.iter().filter_map(|its| its.steps.get(*step));
            values.any(Option::is_some)
        };
        let (mut gaps, mut measured_until) = (Vec::new(), 0);
        for step in (0..steps).filter(is_measured) {
            gaps.push((measured_until, self.start_of(step)));
            measured_until = self.start_of(step + 1);
        }
        gaps.push((measured_until, self.end_ns));
        gaps.retain(|(from, to)| from < to);
        gaps
    }
}
