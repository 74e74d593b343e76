//! The processes of a run, side by side.

use std::cmp::Reverse;
use std::collections::HashMap;

use analysis::cells::Cell;
use analysis::summary::{Breakdown, Overview, sum};
use analysis::{Merged, Summary};
use itertools::{Itertools, chain};
use maud::{Markup, html};
use record::Process;

use crate::breakdown::bar;
use crate::table::{MAX_ROWS, figures, table, text, timed};

/// So many of the most expensive commands get a column.
const COMMANDS: usize = 3;
const HEADINGS: [&str; 3] = ["process", "where the time went", "wall"];

/// `totals` are those of `merged`.
pub fn of_merged(merged: &Merged, totals: &Summary) -> Markup {
    let commands = &totals.device[..totals.device.len().min(COMMANDS)];
    let mut processes = Vec::from_iter(merged.processes.iter().enumerate());
    if processes.len() > MAX_ROWS {
        processes.sort_by_key(|(_, (_, overview))| Reverse(overview.wall_ns));
    }
    let bars = Bars::new(&totals.breakdown);
    let row = |(index, (process, overview)): &(usize, &(Process, Overview))| {
        let busy = Cell::time(overview.device_busy_ns).marked(overview.estimated);
        let commands = commands.iter().map(|entry| {
            let spread = &merged.commands[&(entry.name.clone(), entry.kind)].by_process;
            Cell::time(spread.get(index).copied()).marked(entry.estimated)
        });
        let further = chain!([busy, Cell::time(overview.host_waiting_ns)], commands);
        html! { (bars.cells(&process.label(), overview.wall_ns)) (figures(further)) }
    };
    let names = commands.iter().map(|entry| entry.shown());
    let headings = chain!(HEADINGS, ["device busy", "host waiting"], names);
    let foot = timed(|(_, (_, overview)): &(_, &(_, Overview))| overview.wall_ns);
    table("Ranks", headings, &processes, row, foot)
}

/// A summary that was stored merged has only this left of each.
pub fn of_summary(summary: &Summary) -> Markup {
    let bars = Bars::new(&summary.breakdown);
    let with_wall = |label: String| Some((bars.by_process.get(&*label)?.first()?.wall_ns, label));
    let labels = summary.processes.iter().map(Process::label);
    let walls = labels.filter_map(with_wall).collect_vec();
    let row = |(wall_ns, label): &(u64, String)| bars.cells(label, *wall_ns);
    table("Ranks", HEADINGS, &walls, row, timed(|&(ns, _)| ns))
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
    fn cells(&self, process: &str, wall_ns: u64) -> Markup {
        let devices = self.by_process.get(process).map_or(&[][..], Vec::as_slice);
        let kernels_ns = sum(devices.iter().map(|device| device.kernels_ns));
        html! {
            (text(process))
            td.wide data-value=(kernels_ns) { @for device in devices { (bar(device, self.longest_ns)) } }
            (figures([Cell::time(wall_ns)]))
        }
    }
}
