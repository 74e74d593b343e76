//! The processes of a run, side by side.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use analysis::summary::{Breakdown, sum};
use analysis::{Merged, Summary};
use maud::{Markup, html};

use crate::breakdown::bar;
use crate::table::{MAX_ROWS, cut, estimate, table, text, time};

/// So many of the most expensive commands get a column.
const COMMANDS: usize = 3;

pub fn of_merged(merged: &Merged) -> Markup {
    let mut commands = Vec::from_iter(
        merged
            .commands
            .values()
            .filter_map(|its| Some((&its.by_device.first()?.1, &its.by_process))),
    );
    commands.sort_by_key(|(_, spread)| Reverse(spread.total()));
    commands.truncate(COMMANDS);
    let mut processes = Vec::from_iter(merged.processes.iter().enumerate());
    if processes.len() > MAX_ROWS {
        processes.sort_by_key(|(_, (_, overview))| Reverse(overview.wall_ns));
    }
    let bars = Bars::new(&merged.breakdown);
    let (top, rest) = cut(&processes, |(_, (_, overview))| overview.wall_ns);
    let rows = top.iter().map(|(index, (process, overview))| {
        let label = process.label();
        let figures = [
            text(&label),
            bars.of(&label),
            time(overview.wall_ns),
            estimate(Some(overview.device_busy_ns), overview.estimated),
            time(overview.host_waiting_ns),
        ];
        figures
            .into_iter()
            .chain(
                commands
                    .iter()
                    .map(|(entry, spread)| estimate(spread.of(index), entry.estimated)),
            )
            .collect()
    });
    let headings = [
        "process",
        "where the time went",
        "wall",
        "device busy",
        "host waiting",
    ]
    .into_iter()
    .chain(commands.iter().map(|(entry, _)| entry.shown()));
    table("Ranks", &Vec::from_iter(headings), rows, rest)
}

/// A summary that was stored merged has only this left of each.
pub fn of_summary(summary: &Summary) -> Markup {
    let bars = Bars::new(&summary.breakdown);
    let walls: Vec<_> = summary
        .processes
        .iter()
        .map(record::Process::label)
        .filter_map(|label| Some((bars.by_process.get(&*label)?.first()?.wall_ns, label)))
        .collect();
    let (top, rest) = cut(&walls, |&(wall_ns, _)| wall_ns);
    let rows = top
        .iter()
        .map(|(wall_ns, label)| vec![text(label), bars.of(label), time(*wall_ns)]);
    table(
        "Ranks",
        &["process", "where the time went", "wall"],
        rows,
        rest,
    )
}

struct Bars<'a> {
    by_process: BTreeMap<&'a str, Vec<&'a Breakdown>>,
    longest_ns: u64,
}

impl<'a> Bars<'a> {
    fn new(all: &'a [Breakdown]) -> Self {
        let mut by_process = BTreeMap::<_, Vec<_>>::new();
        all.iter().for_each(|device| {
            by_process
                .entry(device.process.as_deref().unwrap_or_default())
                .or_default()
                .push(device)
        });
        Self {
            by_process,
            longest_ns: all.iter().map(|device| device.wall_ns).max().unwrap_or(0),
        }
    }

    fn of(&self, process: &str) -> Markup {
        let devices = self.by_process.get(process).map_or(&[][..], Vec::as_slice);
        let kernels_ns = sum(devices.iter().map(|device| device.kernels_ns));
        html! { td.wide data-value=(kernels_ns) { @for &device in devices { (bar(&[device], self.longest_ns)) } } }
    }
}
