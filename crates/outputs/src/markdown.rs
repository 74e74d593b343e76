//! A comparison as Markdown, for a review.

use analysis::comparison::{Change, Comparison, Verdict};
use record::text::escape;

use crate::terminal::Rows;

pub fn comparison(comparison: &Comparison, rows: Rows) -> String {
    let mut text = format!("## tracy-opencl: {}\n", literal(&comparison.title));
    if let Some(conclusion) = comparison.conclusion() {
        text += &format!("\n**{}**\n", literal(&conclusion));
    }
    for caveat in &comparison.caveats {
        text += &format!("\n{}\n", literal(caveat));
    }
    for (topic, changes) in &comparison.changes {
        text += &format!("\n### {}\n\n", topic.title());
        text += &format!("| name | {} |\n", Change::HEADINGS.join(" | "));
        text += &format!("|---|{}\n", "---:|".repeat(Change::HEADINGS.len()));
        let (top, rest) = rows.split(changes);
        for change in top {
            let mut cells = change.cells().map(|cell| cell.text);
            if let (Verdict::Slower, [.., verdict]) = (change.verdict(), &mut cells) {
                *verdict = format!("**{verdict}**");
            }
            text += &format!("| {} | {} |\n", literal(&change.name), cells.join(" | "));
        }
        text.extend((!rest.is_empty()).then(|| format!("\n{}.\n", Change::summed_up(rest))));
    }
    text
}

/// Keeps users' text from being taken for markup.
fn literal(text: &str) -> String {
    let (letters, mut out) = (Vec::from_iter(escape(text).chars()), String::new());
    for (at, &letter) in letters.iter().enumerate() {
        let is_wordy = |at: usize| letters.get(at).is_some_and(|its| its.is_alphanumeric());
        match letter {
            '_' if at > 0 && is_wordy(at - 1) && is_wordy(at + 1) => out.push('_'),
            '<' => out += "&lt;",
            '&' => out += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' | '@' => {
                out.extend(['\\', letter])
            }
            _ => out.push(letter),
        }
    }
    out
}
