//! The processes of a run, side by side.

use std::cmp::Reverse;
use std::collections::HashMap;

use analysis::cells::Cell;
use analysis::summary::{Breakdown, Overview};
use analysis::{Merged, Summary};
use itertools::{Itertools, chain};
use maud::{Markup, html};
use record::Process;
use record::text::escape;

use crate::breakdown::{bar, legend};
use crate::table::{Order, Table, figures, opening, timed};

/// So many of the most expensive commands get a column.
const COMMANDS: usize = 3;
const MAX_RANKS: usize = 1024;
const NAMED_INCOMPLETE: usize = 10;
const HEADINGS: [&str; 3] = ["process", "wall", "where the time went"];

fn table<'a>(further: impl IntoIterator<Item = &'a str>) -> Table<'a> {
    Table::new(
        "Ranks",
        chain!(HEADINGS, further),
        Order::Descending("wall"),
    )
    .max_rows(MAX_RANKS)
    .note("A bar is as long as its process ran. Open a process to read its parts.")
}

/// `totals` are those of `merged`.
pub fn of_merged(merged: &Merged, totals: &Summary) -> Markup {
    let commands = &totals.device[..totals.device.len().min(COMMANDS)];
    let mut processes = Vec::from_iter(merged.processes.iter().enumerate());
    processes.sort_by_key(|(_, (_, overview))| Reverse(overview.wall_ns));
    let bars = Bars::new(&totals.breakdown);
    let row = |(index, (process, overview)): &(usize, &(Process, Overview))| {
        let busy = Cell::time(overview.device_busy_ns).marked(overview.estimated);
        let commands = commands.iter().map(|entry| {
            let spread = &merged.commands[&(entry.name.clone(), entry.kind)].by_process;
            Cell::time(spread.get(index).copied()).marked(entry.estimated)
        });
        let further = chain!([busy, Cell::time(overview.host_waiting_ns)], commands);
        let is_incomplete = merged.incomplete.contains(index);
        html! { (bars.cells(&process.label(), overview.wall_ns, is_incomplete)) (figures(further)) }
    };
    let names = commands.iter().map(|entry| entry.shown());
    let foot = timed(|(_, (_, overview)): &(_, &(_, Overview))| overview.wall_ns);
    table(chain!(["device busy", "host waiting"], names)).draw(&processes, row, foot)
}

/// A summary that was stored merged has only this left of each.
pub fn of_summary(summary: &Summary) -> Markup {
    let bars = Bars::new(&summary.breakdown);
    let with_wall = |label: String| Some((bars.by_process.get(&*label)?.first()?.wall_ns, label));
    let labels = summary.processes.iter().map(Process::label);
    let mut walls = labels.filter_map(with_wall).collect_vec();
    walls.sort_by_key(|&(wall_ns, _)| Reverse(wall_ns));
    let row = |(wall_ns, label): &(u64, String)| bars.cells(label, *wall_ns, false);
    table([]).draw(&walls, row, timed(|&(ns, _)| ns))
}

/// Names the incomplete processes, whose rows may be far down or left out.
pub fn incomplete(merged: &Merged) -> Option<String> {
    let (count, all) = (merged.incomplete.len(), merged.processes.len());
    let processes = merged
        .incomplete
        .iter()
        .map(|&index| &merged.processes[index].0);
    let in_order = processes.sorted_by_key(|process| (process.rank, process.pid));
    let names = in_order.take(NAMED_INCOMPLETE).map(Process::label);
    let more = (count > NAMED_INCOMPLETE).then(|| format!("and {} more", count - NAMED_INCOMPLETE));
    let names = chain!(names, more).join(", ");
    (count > 0).then(|| format!("Incomplete, {count} of {all} processes: {names}."))
}

struct Bars<'a> {
    by_process: HashMap<&'a str, Vec<&'a Breakdown>>,
    longest_ns: u64,
}

impl<'a> Bars<'a> {
    fn new(all: &'a [Breakdown]) -> Self {
        let process = |device: &&'a Breakdown| device.process.as_deref().unwrap_or_default();
        Self {
            by_process: all.iter().into_group_map_by(process),
            longest_ns: all.iter().map(|device| device.wall_ns).max().unwrap_or(0),
        }
    }

    /// Those under [`HEADINGS`].
    fn cells(&self, process: &str, wall_ns: u64, is_incomplete: bool) -> Markup {
        let devices = self.by_process.get(process).map_or(&[][..], Vec::as_slice);
        let name = html! { (escape(process)) @if is_incomplete { " " span.flag { "incomplete" } } };
        let parts = html! { @for device in devices { p.hint { (escape(&device.place())) } (legend(device)) } };
        html! {
            (opening(name, parts))
            (figures([Cell::time(wall_ns)]))
            td.wide data-value=(wall_ns) data-order="the length of the bar" {
                @for device in devices { (bar(device, self.longest_ns)) }
            }
        }
    }
}
