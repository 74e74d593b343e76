//! Summaries as tables for a terminal.

mod answers;
mod breakdown;
mod commands;
mod comparison;
mod host;
mod inspection;
mod merged;
mod table;

use analysis::Summary;

pub use comparison::comparison;
pub use inspection::inspection;
pub use merged::merged;
use table::paragraphs;
pub use table::{Rows, Table, paragraph};

pub fn summary(summary: &Summary, rows: Rows) -> String {
    let mut text = paragraphs([format!("tracy-opencl: summary of {}", summary.title())]);
    text += &paragraphs(summary.caveats());
    text += &breakdown::overview(summary);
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
    let mut text = host::builds(summary, rows);
    text += &host::sites(&summary.sites, summary.overview.wall_ns, rows);
    text += &host::memory("Device memory", &summary.memory, rows);
    text += &host::memory(
        "Host memory that buffers use (CL_MEM_USE_HOST_PTR),",
        &summary.host_memory,
        rows,
    );
    text += &breakdown::metrics(&summary.metrics, rows);
    text += &host::own_code(&summary.own_code, rows);
    text += &host::counts(summary, rows);
    text + &breakdown::time_spent(summary, rows) + &answers::answers(summary, rows)
}
