//! Summaries as tables for a terminal.

mod answers;

mod commands;
mod comparison;
mod host;
mod merged;
mod table;

use analysis::Summary;

pub use comparison::comparison;
pub use merged::merged;
pub use table::Rows;
use table::paragraphs;

pub fn summary(summary: &Summary, rows: Rows) -> String {
    let mut text = paragraphs([format!("tracy-opencl: summary of {}", summary.title())]);
    text += &paragraphs(summary.caveats());
    text += &answers::overview(summary);
    text += &answers::time_spent(summary);
    text += &host::zones(summary, rows);
    for (place, entries) in summary.commands_by_place() {
        text += &commands::commands(entries, &format!("on {place}"), rows);
    }
    if summary.device.is_empty() {
        text += "\nNo device commands were enqueued.\n";
    }
    text + &host::calls(summary, rows) + &ending(summary, rows)
}

/// The same for one process as for several.
fn ending(summary: &Summary, rows: Rows) -> String {
    let mut text = host::sites(&summary.sites, rows);
    text += &host::memory(&summary.memory, rows);
    text += &answers::metrics(&summary.metrics, rows);
    text += &host::problems(summary);
    if summary.has_looked_for_findings() {
        text += &answers::findings(&summary.findings, summary.overview.untraced_ns(), rows);
    }
    text
}
