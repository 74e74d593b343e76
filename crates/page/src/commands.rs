//! What the devices ran.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use analysis::Summary;
use analysis::summary::{DeviceEntry, Row, Variant, sum};
use analysis::units::{counted, duration};
use maud::{Markup, html};
use record::CommandKind;
use record::text::escape;

use crate::charts::histogram;
use crate::source::source;
use crate::table::{count, cut, estimate, figure, part, size, table, time};

/// Cheaper kernels' source would make the page too large to mail.
const MAX_SOURCE_BYTES: usize = 2 << 20;

pub fn kernels(summary: &Summary) -> Markup {
    let mut room = MAX_SOURCE_BYTES;
    let name = |row: &Row<'_>, name: Markup| match row.variant {
        Some(variant) => {
            room = room.saturating_sub(variant.source.as_ref().map_or(0, String::len));
            html! { details { summary { (name) } .opened { div { (described(variant, room > 0)) } } } }
        }
        None => name,
    };
    commands(summary, true, name, &["first", "then mean", "p99"], |row| {
        let [first, mean, p99] = row.launch_lengths();
        let sampled = |ns| estimate(ns, row.entry.estimated);
        [time(first), sampled(mean), sampled(p99)]
    })
}

pub fn others(summary: &Summary) -> Markup {
    commands(
        summary,
        false,
        |_, name| name,
        &["mean", "bytes", "bandwidth"],
        |Row { entry, .. }| {
            [
                estimate(entry.mean_ns(), entry.estimated),
                size(entry.bytes),
                figure(
                    &entry.bandwidth(),
                    entry.bytes as f64 / entry.total_ns.max(1) as f64,
                ),
            ]
        },
    )
}

fn commands(
    summary: &Summary,
    are_kernels: bool,
    mut dress: impl FnMut(&Row<'_>, Markup) -> Markup,
    further: &[&str],
    cells: fn(&Row<'_>) -> [Markup; 3],
) -> Markup {
    let entries = entries(summary);
    let whole_ns = sum(entries.iter().map(|entry| entry.total_ns));
    let has_places = entries
        .iter()
        .map(DeviceEntry::place)
        .collect::<BTreeSet<_>>()
        .len()
        > 1;
    let mut rows: Vec<_> = entries
        .iter()
        .filter(|entry| (entry.kind == CommandKind::Kernel) == are_kernels)
        .flat_map(DeviceEntry::rows)
        .collect();
    rows.sort_by_key(|row| Reverse(row.total_ns));
    let (top, rest) = cut(&rows, |row| row.total_ns.unwrap_or(0));
    let rows = top.iter().map(|row| {
        let name = html! { code { (escape(&row.name)) } @if has_places { " " small { (escape(&row.entry.place())) } } @if let Some(error) = row.error() { " " small { (error) } } };
        let first = [html! { td.text { (dress(row, name)) } }, estimate(row.total_ns, row.entry.estimated), part(row.total_ns.unwrap_or(0), whole_ns), count(row.count)];
        let lengths = html! { td data-value=(row.time.max_ns().unwrap_or(0)) { (histogram(row.time)) } };
        first.into_iter().chain(cells(row)).chain([lengths]).collect()
    });
    table(
        "Commands",
        &[&["name", "total", "share", "count"], further, &["lengths"]].concat(),
        rows,
        rest,
    )
}

/// A job may have thousands of devices, so those of several processes are added up.
fn entries(summary: &Summary) -> Vec<DeviceEntry> {
    if summary.processes.is_empty() {
        return summary.device.clone();
    }
    let mut by_name = BTreeMap::new();
    summary.device.iter().for_each(|entry| {
        by_name
            .entry((&entry.name, entry.kind))
            .or_insert_with(|| entry.emptied())
            .merge(entry)
    });
    by_name.into_values().collect()
}

fn described(variant: &Variant, has_room: bool) -> Markup {
    html! {
        ul {
            @for shape in &variant.shapes {
                li { "size " (shape.describe()) ": " (counted(shape.count, "launch")) ", " (duration(shape.total_ns)) }
            }
            @for fact in variant.facts() { li { (escape(&fact)) } }
            @if !variant.options.is_empty() { li { "built with " code { (escape(&variant.options)) } } }
        }
        @match &variant.source {
            Some(code) if has_room => (source(code, variant.source_line)),
            Some(_) => p.hint { "Its source is left out, to keep the page small." },
            None => p.hint { "Its source is not known." },
        }
    }
}
