//! A comparison as Markdown, for a review.

use analysis::comparison::{Change, Comparison, Verdict};
use record::text::escape;

use crate::terminal::Rows;

pub fn comparison(comparison: &Comparison, rows: Rows) -> String {
    let mut text = format!("## tracy-opencl: {}\n", literal(&comparison.title));
    text.extend(
        comparison
            .conclusion()
            .map(|conclusion| format!("\n**{}**\n", literal(&conclusion))),
    );
    text.extend(
        comparison
            .caveats
            .iter()
            .map(|caveat| format!("\n{}\n", literal(caveat))),
    );
    for (topic, changes) in &comparison.changes {
        let alignment = "---:|".repeat(Change::HEADINGS.len() - 1);
        text += &format!(
            "\n### {}\n\n| {} |\n|---|{alignment}\n",
            topic.title(),
            Change::HEADINGS.join(" | ")
        );
        let (top, rest) = rows.split(changes);
        for change in top {
            let mut cells = change.cells();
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
        let is_in_word = || {
            at > 0
                && letters[at - 1].is_alphanumeric()
                && letters
                    .get(at + 1)
                    .is_some_and(|next| next.is_alphanumeric())
        };
        match letter {
            '_' if is_in_word() => out.push('_'),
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
