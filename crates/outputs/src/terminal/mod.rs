//! Summaries as tables for a terminal.

mod figures;
mod merged;
mod table;

use std::collections::BTreeMap;

use analysis::Summary;

use figures::{
    CALL_FIGURES, COMMAND_FIGURES, call_figures, caveats, command_figures, marked, or_dash,
    overview_figures, problems, zone_table,
};
pub use merged::merged;
pub use table::Table;

pub fn summary(summary: &Summary) -> String {
    let mut text = match summary.processes.len() {
        0 => format!("tracy-opencl: summary of {}\n", summary.process),
        count => format!("tracy-opencl: summary of {count} processes, added up\n"),
    };
    if !summary.complete {
        text += "This summary is incomplete: the process ended abruptly, and its last moments are missing.\n";
    }
    text.extend(caveats(summary.selection()));

    let mut overview = Table::new("Where the time went", &["time", "of wall", "what"]);
    let wall_ns = summary.overview.wall_ns;
    for (name, ns, estimated) in overview_figures(&summary.overview, summary.kernels.is_none()) {
        let share = ns
            .filter(|_| wall_ns > 0)
            .map(|ns| ns as f64 * 100.0 / wall_ns as f64);
        let share = share.map_or("-".into(), |share| format!("{share:.1}%"));
        overview.row([
            marked(or_dash(ns), estimated),
            marked(share, estimated),
            name.into(),
        ]);
    }
    text += &format!("{overview}{}", zone_table(&summary.zones));

    let mut devices = BTreeMap::new();
    for entry in &summary.device {
        let table = devices
            .entry((&entry.device, entry.sub_device))
            .or_insert_with(|| {
                let title = format!("Device commands on {}", entry.place());
                Table::new(&title, &[&COMMAND_FIGURES[..], &["command"]].concat())
            });
        table.row(command_figures(entry).iter().chain([&entry.name]));
    }
    text.extend(devices.values().map(Table::to_string));
    if devices.is_empty() {
        text += "\nNo device commands were enqueued.\n";
    }

    let mut calls = Table::new("Host calls", &[&CALL_FIGURES[..], &["function"]].concat());
    for entry in &summary.host {
        calls.row(call_figures(entry).iter().chain([&entry.name]));
    }
    text + &calls.to_string() + &problems(&summary.errors, &summary.unreleased, &summary.untimed)
}
