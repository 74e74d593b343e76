//! What the devices ran.

use std::cmp::Reverse;
use std::slice::from_ref;

use analysis::Summary;
use analysis::cells;
use analysis::summary::{DeviceEntry, Row, Variant, sum};
use analysis::units::{counted, duration};
use itertools::{Itertools, chain};
use maud::{Markup, html};
use record::CommandKind;
use record::text::{escape, truncated};

use crate::histogram::histogram;
use crate::source::source;
use crate::table::{Order, Table, figures, opening, timed};

/// Cheaper kernels' source would make the page too large to mail.
const MAX_SOURCE_BYTES: usize = 2 << 20;
const MAX_VARIANTS: usize = 20;
const SHOWN_OPTIONS: usize = 60;

/// The table of the kernels, and that of the other commands.
pub fn commands(summary: &Summary) -> [Markup; 2] {
    let entries = entries(summary);
    let whole_ns = sum(entries.iter().map(|entry| entry.total_ns));
    let has_places = !entries.iter().map(DeviceEntry::place).all_equal();
    let mut rows = entries.iter().map(DeviceEntry::row).collect_vec();
    rows.sort_by_key(|row| Reverse(row.total_ns));
    let is_kernel = |row: &Row<'_>| row.entry.kind == CommandKind::Kernel;
    let (kernels, others): (Vec<_>, Vec<_>) = rows.into_iter().partition(is_kernel);
    let mut room = MAX_SOURCE_BYTES;
    let mut row = |row: &Row<'_>| {
        let name = html! {
            code { (escape(&row.name)) }
            @if has_places { " " small { (escape(&row.entry.place())) } }
            @if let Some(error) = row.error() { " " small { (error) } }
        };
        html! {
            @match row.variant {
                Some(variant) => (opening(name, described(row.entry, variant, &mut room))),
                None if row.entry.variants.len() > 1 => (opening(name, variants(row.entry, &mut room))),
                None => td.text { (name) },
            }
            (figures(cells::command(row, whole_ns)))
            td data-value=(row.time.max_ns().unwrap_or(0)) data-order="the longest" { (histogram(row.time)) }
        }
    };
    [(kernels, cells::KERNELS), (others, cells::OTHER_COMMANDS)].map(|(rows, headings)| {
        let headings = chain!(["name"], headings, ["lengths"]);
        let foot = timed(total_ns);
        Table::new("Commands", headings, Order::Descending("total"))
            .note(format!(
                "Shares are of the time of all commands, {}.",
                duration(whole_ns)
            ))
            .draw(&rows, &mut row, foot)
    })
}

/// A job may have thousands of devices, so those of several processes are added up.
fn entries(summary: &Summary) -> Vec<DeviceEntry> {
    if summary.processes.is_empty() {
        return summary.device.clone();
    }
    let entries = summary.device.iter();
    let by_name = entries.into_group_map_by(|its| (&its.name, its.kind));
    let sorted = by_name.into_iter().sorted_by_key(|&(name, _)| name);
    let added_up = sorted.map(|(_, its)| DeviceEntry::on_all_devices(its));
    added_up.collect()
}

/// A line for each program that a kernel was built from, which opens as a kernel does.
fn variants(entry: &DeviceEntry, room: &mut usize) -> Markup {
    let mut rows = entry.rows();
    rows.sort_by_key(|row| Reverse(row.total_ns));
    let (top, rest) = rows.split_at(rows.len().min(MAX_VARIANTS));
    html! {
        @for (row, variant) in top.iter().filter_map(|row| Some((row, row.variant?))) {
            @let [total, share, _] = cells::command_totals(from_ref(row), entry.total_ns);
            details.variant {
                summary {
                    code { (escape(&row.name)) } ": " (total.text) " in " (counted(row.count, "launch")) ", " (share.text) " of this kernel's time "
                    small { (escape(truncated(&variant.options, SHOWN_OPTIONS))) }
                }
                (described(entry, variant, room))
            }
        }
        @if !rest.is_empty() { p.hint { "Left out: " (timed(total_ns)(rest)) "." } }
    }
}

fn total_ns(row: &Row<'_>) -> u64 {
    row.total_ns.unwrap_or(0)
}

/// Its source takes from `room`.
fn described(entry: &DeviceEntry, variant: &Variant, room: &mut usize) -> Markup {
    *room = room.saturating_sub(variant.source.as_ref().map_or(0, String::len));
    html! {
        ul {
            @for shape in &variant.shapes {
                li { "size " (shape.describe()) ": " (counted(shape.count, "launch")) ", " (duration(shape.total_ns)) }
            }
            @for fact in variant.facts() { li { (escape(&fact)) } }
            @if !variant.options.is_empty() { li { "built with " code { (escape(&variant.options)) } } }
        }
        @match &variant.source {
            Some(code) if *room > 0 => (source(code, variant.source_line, record::line_of_kernel(code, &entry.name))),
            Some(_) => p.hint { "Its source is left out, to keep the page small." },
            None => p.hint { "Its source is not known." },
        }
    }
}
