//! What changed between two sets of runs.

use analysis::comparison::{Change, Comparison};

use super::table::{Rows, Table, paragraphs};

pub fn comparison(comparison: &Comparison, rows: Rows) -> String {
    let mut text = paragraphs([format!("tracy-opencl: {}", comparison.title)]);
    text += &paragraphs(&comparison.caveats);
    for (topic, changes) in &comparison.changes {
        let mut table = Table::new(topic.title(), "name", &Change::HEADINGS, rows);
        let (top, rest) = rows.split(changes);
        top.iter().for_each(|its| table.row(&its.name, its.cells()));
        text += &table.text();
        if !rest.is_empty() {
            text += &format!("  {} (see --all)\n", Change::summed_up(rest));
        }
    }
    if let Some(conclusion) = comparison.conclusion() {
        text += &format!("\n{}", paragraphs([conclusion]));
    }
    text
}
