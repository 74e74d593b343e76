//! What `inspect` has found in one kernel.

use inspected::{Finding, Kernel, Line};
use itertools::Itertools;

use super::table::{Rows, Table, paragraph, paragraphs, shortened};

pub fn inspection(kernel: &Kernel, rows: Rows) -> String {
    let mut text = paragraphs([format!("{}: {}", kernel.name, kernel.launch())]);
    for (name, value) in kernel.figures() {
        text += &paragraph(&format!("{name:<16} {value}"), 2, 17);
    }
    text += &hot_lines(&kernel.lines, rows);
    text += &list("Problems", &kernel.problems);
    text += &list("Findings", &kernel.findings);
    text + "\n" + &paragraphs(kernel.notes.iter().chain([&kernel.verdict]))
}

/// The heaviest, in the order of the source. A column that is empty is left out.
fn hot_lines(lines: &[Line], rows: Rows) -> String {
    let executed = lines.iter().enumerate().filter(|its| its.1.executions > 0);
    let heaviest = executed
        .sorted_by(|one, other| other.1.weight.total_cmp(&one.1.weight))
        .collect_vec();
    let (top, rest) = rows.split(&heaviest);
    let top = top
        .iter()
        .sorted_by_key(|its| its.0)
        .map(|its| (&its.1.location, its.1.cells()))
        .collect_vec();
    let is_used = |&column: &usize| top.iter().any(|(_, cells)| cells[column].value > 0.0);
    let columns = (0..Line::HEADINGS.len()).filter(is_used).collect_vec();
    let headings = columns
        .iter()
        .map(|&column| Line::HEADINGS[column])
        .collect_vec();
    let mut table = Table::new("Hot lines", "line", &headings, rows);
    for (location, cells) in &top {
        let file = location
            .file
            .as_ref()
            .map(|file| format!("{file}:"))
            .unwrap_or_default();
        let name = format!(
            "{:>3}  {}",
            format!("{file}{}", location.line),
            location.source
        );
        table.row(&name, columns.iter().map(|&column| cells[column].clone()));
    }
    table.rest(rest, []);
    table.text()
}

fn list(title: &str, findings: &[Finding]) -> String {
    let item = |(its, number): (&Finding, usize)| {
        let heading = format!(
            "{number}. {} at {}: {}",
            its.kind.name(),
            its.location,
            its.location.source
        );
        // The same advice is given once.
        let is_new = !findings[..number - 1]
            .iter()
            .any(|earlier| earlier.fix == its.fix);
        let fix = is_new.then(|| paragraph(&format!("Fix: {}", its.fix), 5, 0));
        paragraph(&shortened(&heading, 190), 2, 3)
            + &paragraph(&its.evidence, 5, 0)
            + &fix.unwrap_or_default()
    };
    match findings {
        [] => String::new(),
        _ => format!("\n{title}\n{}", findings.iter().zip(1..).map(item).join("")),
    }
}
