//! The programs that were built.

use std::slice::from_ref;

use analysis::summary::BuildEntry;
use analysis::{Summary, cells};
use itertools::chain;
use maud::{Markup, html};
use record::text::escape;

use crate::host::shares_of_run;
use crate::table::{Order, Table, figures, opening, timed};

pub fn builds(summary: &Summary) -> Markup {
    let row = |build: &BuildEntry| {
        let name = html! {
            code { (escape(&build.title())) }
            @if let Some(site) = build.location.short_site() { " " small { (escape(&site)) } }
        };
        let cells = cells::builds(from_ref(build), summary.overview.wall_ns);
        html! { (opening(name, described(build))) (figures(cells)) }
    };
    let order = Order::Described("Sorted by total and first launches together, largest first.");
    let first = "“First launches” is how long the device idled for those, where some drivers compile again.";
    Table::new("Builds", chain!(["kernels"], cells::BUILDS), order)
        .note(format!("{} {first}", shares_of_run(summary)))
        .draw(&summary.builds, row, timed(|its: &BuildEntry| its.total_ns))
}

fn described(build: &BuildEntry) -> Markup {
    html! {
        ul {
            li { code { (escape(&build.location.describe())) } }
            @if !build.options.is_empty() { li { "built with " code { (escape(&build.options)) } } }
            @if !build.kernels.is_empty() { li { "launched: " code { (escape(&build.kernels.join(", "))) } } }
        }
    }
}
