//! Where each device's time went, as a bar.

use analysis::Summary;
use analysis::cells::Cell;
use analysis::summary::Breakdown;
use analysis::units::{duration, share};
use itertools::Itertools;
use maud::{Markup, html};
use record::text::escape;

use crate::table::percent;

pub fn breakdown(summary: &Summary) -> Markup {
    html! {
        @match summary.merged_breakdown() {
            Some(all) => {
                @let slowest = summary.slowest.as_ref().map(|its| &its.process);
                @for device in summary.breakdown.iter().filter(|its| its.process.as_ref() == slowest) {
                    @if let Some(process) = slowest { (with_legend(&format!("{process}: {}", device.place()), "its wall time", device)) }
                }
                (with_legend("All devices", "their wall times added up", &all))
            },
            None => @for device in &summary.breakdown { (with_legend(&device.place(), "the wall time", device)) },
        }
    }
}

fn with_legend(title: &str, whole: &str, device: &Breakdown) -> Markup {
    html! {
        h3 { (escape(title)) " " small { "in shares of " (whole) ", " (duration(device.wall_ns)) } }
        (bar(device, device.wall_ns))
        (legend(device))
    }
}

pub fn legend(device: &Breakdown) -> Markup {
    let line = |name: &str, ns: u64| {
        let time = Cell::time(ns).marked(device.estimated).text;
        html! { span { (name) } b { (time) } span { (share(ns, device.wall_ns)) } }
    };
    html! {
        ul.legend {
            @for (index, name, ns) in device.used_parts() {
                li {
                    div { span class={ "swatch part" (index) } {} (line(name, ns)) }
                    @if let Some((name, ns)) = device.inside(index) { .hint { span {} (line(name, ns)) } }
                }
            }
        }
    }
}

/// The whole width stands for `whole_ns`.
pub fn bar(device: &Breakdown, whole_ns: u64) -> Markup {
    let words = |name, ns| format!("{name}: {}", duration(ns));
    let mut label = device.used_parts().map(|(_, name, ns)| words(name, ns));
    html! {
        .bar role="img" aria-label=(label.join("; ")) {
            @for (index, name, ns) in device.used_parts() {
                span class={ "part" (index) } style={ "width:" (percent(ns, whole_ns)) "%" } title=(words(name, ns)) {}
            }
        }
    }
}
