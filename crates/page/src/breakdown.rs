//! Where each device's time went, as a bar.

use analysis::Summary;
use analysis::summary::{Breakdown, sum};
use analysis::units::{duration, share};
use maud::{Markup, html};
use record::text::escape;

use crate::table::percent;

pub fn breakdown(summary: &Summary) -> Markup {
    match &summary.breakdown[..] {
        all @ [_, _, ..] if !summary.processes.is_empty() => {
            with_legend("All devices, added up", &Vec::from_iter(all))
        }
        all => html! { @for device in all { (with_legend(&device.place(), &[device])) } },
    }
}

fn with_legend(title: &str, devices: &[&Breakdown]) -> Markup {
    let wall_ns = sum(devices.iter().map(|device| device.wall_ns));
    let mark = if devices.iter().any(|device| device.estimated) {
        "~"
    } else {
        ""
    };
    html! {
        h3 { (escape(title)) }
        (bar(devices, wall_ns))
        ul.legend {
            @for (index, name, ns) in parts(devices) {
                li { span class={ "swatch part" (index) } {} (name) b { (mark) (duration(ns)) } span { (share(ns, wall_ns)) } }
            }
        }
    }
}

/// The whole width stands for `whole_ns`.
pub fn bar(devices: &[&Breakdown], whole_ns: u64) -> Markup {
    let words = |name, ns| format!("{name}: {}", duration(ns));
    let label = parts(devices)
        .map(|(_, name, ns)| words(name, ns))
        .collect::<Vec<_>>()
        .join("; ");
    html! {
        .bar role="img" aria-label=(label) {
            @for (index, name, ns) in parts(devices) {
                span class={ "part" (index) } style={ "width:" (percent(ns, whole_ns)) "%" } title=(words(name, ns)) {}
            }
        }
    }
}

fn parts(devices: &[&Breakdown]) -> impl Iterator<Item = (usize, &'static str, u64)> {
    let all = Breakdown::PARTS.into_iter().enumerate();
    all.map(|(index, name)| {
        (
            index,
            name,
            sum(devices.iter().map(|device| device.parts()[index])),
        )
    })
    .filter(|&(.., ns)| ns > 0)
}
