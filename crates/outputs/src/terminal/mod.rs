//! Summaries as tables for a terminal.

mod answers;
mod cells;
mod commands;
mod comparison;
mod host;
mod merged;
mod table;

use std::collections::BTreeMap;

use analysis::Summary;

pub use comparison::comparison;
pub use merged::merged;
pub use table::{Rows, Table, paragraph};

pub fn summary(summary: &Summary, rows: Rows) -> String {
    let mut text = paragraph(
        &format!("tracy-opencl: summary of {}", summary.title()),
        0,
        2,
    );
    text.extend(
        summary
            .caveats()
            .iter()
            .map(|caveat| paragraph(caveat, 0, 2)),
    );
    text += &answers::overview(&summary.overview, summary.kernels.is_none());
    text.extend(
        summary
            .overview
            .overhead(summary.budget_ppm)
            .map(|overhead| paragraph(&overhead, 0, 2)),
    );
    match &summary.breakdown[..] {
        all @ [_, _, ..] if !summary.processes.is_empty() => {
            text += &answers::breakdown(&Vec::from_iter(all), "on all devices, added up")
        }
        all => text.extend(
            all.iter()
                .map(|device| answers::breakdown(&[device], &format!("on {}", device.place()))),
        ),
    }
    text += &host::zones(&Vec::from_iter(&summary.zones), rows);

    let mut devices = BTreeMap::<_, Vec<_>>::new();
    summary
        .device
        .iter()
        .for_each(|entry| devices.entry(entry.place()).or_default().push(entry));
    text.extend(
        devices
            .iter()
            .map(|(place, entries)| commands::commands(entries, &format!("on {place}"), rows)),
    );
    if devices.is_empty() {
        text += "\nNo device commands were enqueued.\n";
    }
    let wall_ns = summary.overview.wall_ns;
    text.extend([
        host::calls(&Vec::from_iter(&summary.host), wall_ns, rows),
        host::sites(&summary.sites, rows),
        host::memory(&summary.memory, rows),
        answers::metrics(&summary.metrics, rows),
        host::problems(&summary.errors, &summary.unreleased, &summary.untimed),
    ]);
    // An earlier release did not look for any.
    text.extend(
        (!summary.breakdown.is_empty())
            .then(|| answers::findings(&summary.findings, summary.overview.untraced_ns(), rows)),
    );
    text
}
