//! What the program did: its zones, its calls and where it made them.

use std::cmp::Reverse;
use std::slice::from_ref;

use analysis::Summary;
use analysis::cells::{self, Cell};
use analysis::summary::{Blocks, HostEntry, Location, Memory, Site, ZoneEntry};
use analysis::units::{bytes, duration};
use itertools::{Itertools, chain};
use maud::{Markup, html};
use record::text::escape;

use crate::table::{Order, Table, counted, figures, text, timed};

const MAX_SLOW_ZONES: usize = 10;

fn site(location: &Location) -> Markup {
    text(&location.site().unwrap_or_else(|| "-".into()))
}

pub fn sites(sites: &[Site]) -> Markup {
    let headings = chain!(["site", "call"], cells::SITES);
    let row = |its: &Site| html! { (site(&its.location)) (text(&its.location.name)) (figures(cells::sites(from_ref(its)))) };
    let foot = timed(|its: &Site| its.costs.total_ns());
    let order = Order::Described("Sorted by device and host time together, largest first.");
    Table::new("Lines", headings, order).draw(sites, row, foot)
}

pub fn zones(summary: &Summary) -> Markup {
    let row = |its: &ZoneEntry| html! { (text(&its.name)) (figures(cells::zones(from_ref(its)))) };
    let foot = timed(|its: &ZoneEntry| its.device_ns);
    let headings = chain!(["name"], cells::ZONES);
    let slow = summary.slow_zones();
    html! {
        (Table::new("Zones", headings, Order::Descending("device")).draw(&summary.zones, row, foot))
        @if !slow.is_empty() {
            p.hint { "Each command below shows that zone alone. " code { "DIR" } " is the folder of " code { "--record" } "." }
            ol.findings {
                @for zone in slow.iter().take(MAX_SLOW_ZONES) {
                    li {
                        h3 { "A slow " code { (escape(zone.name)) } }
                        p { (escape(&zone.text)) }
                        p.site { code { (zone.command) } }
                    }
                }
            }
            @if slow.len() > MAX_SLOW_ZONES { p.hint { "Left out: " (counted(&slow[MAX_SLOW_ZONES..])) "." } }
        }
    }
}

pub fn calls(summary: &Summary) -> Markup {
    let headings = chain!(["name"], cells::CALLS, ["p50", "p99", "max"]);
    let row = |entry: &HostEntry| {
        let [p50, p99] = [50, 99].map(|percent| entry.time.percentile_ns(percent));
        let spread = [p50, p99, entry.time.max_ns()].map(Cell::time);
        html! { (text(&entry.name)) (figures(cells::calls(entry, summary.overview.wall_ns))) (figures(spread)) }
    };
    let foot = timed(|its: &HostEntry| its.time.total_ns());
    Table::new("Calls", headings, Order::Descending("total"))
        .note(shares_of_run(summary))
        .draw(&summary.host, row, foot)
}

pub fn shares_of_run(summary: &Summary) -> String {
    let whole = match summary.processes.is_empty() {
        true => "the wall time",
        false => "the wall times added up",
    };
    format!(
        "Shares are of {whole}, {}.",
        duration(summary.overview.wall_ns)
    )
}

/// The device's memory, and the host's that buffers use.
pub fn memories(summary: &Summary) -> [Markup; 2] {
    let whose = if summary.processes.is_empty() {
        ""
    } else {
        ", in the process with the most"
    };
    let of_host = " These buffers use the program's own memory, as with CL_MEM_USE_HOST_PTR, so they do not count as device memory.";
    [(&summary.memory, ""), (&summary.host_memory, of_host)].map(|(memory, more)| {
        let peak = bytes(memory.peak_bytes);
        blocks(
            memory,
            format!("Shares are of the peak, {peak}{whose}.{more}"),
        )
    })
}

fn blocks(memory: &Memory, note: String) -> Markup {
    let headings = chain!(["made by", "site"], cells::BLOCKS);
    let row = |its: &Blocks| {
        let cells = cells::blocks(from_ref(its), memory.peak_bytes);
        html! { (text(&its.location.name)) (site(&its.location)) (figures(cells)) }
    };
    Table::new("Blocks", headings, Order::Descending("total"))
        .note(note)
        .draw(&memory.blocks, row, counted)
}

pub fn counts(summary: &Summary) -> Markup {
    let row =
        |(name, count): &(String, u64)| html! { (text(name)) (figures([Cell::count(*count)])) };
    html! {
        @for (title, _, counts) in cells::counts(summary) {
            @let heading = title.to_lowercase();
            @let counts = counts.into_iter().sorted_by_key(|&(_, count)| Reverse(count)).collect_vec();
            (Table::new(&heading, [&heading, "count"], Order::Descending("count")).draw(&counts, row, counted))
        }
    }
}
