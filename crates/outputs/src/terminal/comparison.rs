//! What changed between two sets of runs.

use analysis::comparison::{Change, Comparison};

use super::table::{Rows, Table, paragraph};

pub fn comparison(comparison: &Comparison, rows: Rows) -> String {
    let mut text = paragraph(&format!("tracy-opencl: {}", comparison.title), 0, 2);
    text.extend(
        comparison
            .caveats
            .iter()
            .map(|caveat| paragraph(caveat, 0, 2)),
    );
    for (topic, changes) in &comparison.changes {
        let (mut table, (top, rest)) = (
            Table::new(topic.title(), &Change::HEADINGS, rows),
            rows.split(changes),
        );
        top.iter()
            .for_each(|change| table.row(&change.name, change.cells()));
        text += &table.to_string();
        text.extend(
            (!rest.is_empty()).then(|| format!("  {} (see --all)\n", Change::summed_up(rest))),
        );
    }
    text.extend(
        comparison
            .conclusion()
            .map(|conclusion| format!("\n{}", paragraph(&conclusion, 0, 2))),
    );
    text
}
