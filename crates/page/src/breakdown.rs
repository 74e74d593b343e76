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
            Some(all) => (with_legend("All devices", "their wall times added up", &all)),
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
    html! {
        ul.legend {
            @for (index, name, ns) in device.used_parts() {
                @let time = Cell::time(ns).marked(device.estimated).text;
                li { span class={ "swatch part" (index) } {} (name) b { (time) } span { (share(ns, device.wall_ns)) } }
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
