//! The page of a comparison.

use analysis::comparison::{Change, Comparison};
use maud::html;
use record::text::escape;

use crate::document::{Section, document};
use crate::table::{MAX_ROWS, table, text};

pub fn comparison(comparison: &Comparison) -> String {
    let sections = comparison.changes.iter().map(|(topic, changes)| {
        let (top, rest) = changes.split_at(changes.len().min(MAX_ROWS));
        let rows = top.iter().map(|change| {
            let cells = change.cells().into_iter().zip(change.values());
            let cells = cells.map(|(shown, value)| html! { td class=(change.verdict().word()) data-value=(value) { (shown) } });
            [text(&change.name)].into_iter().chain(cells).collect()
        });
        let body = table(topic.title(), &Change::HEADINGS, rows, (!rest.is_empty()).then(|| Change::summed_up(rest)));
        Section::new(&format!("{topic:?}").to_lowercase(), topic.title(), body)
    });
    let lead = html! {
        @if let Some(conclusion) = comparison.conclusion() {
            p.conclusion.slower[comparison.fails()] { (escape(&conclusion)) }
        }
    };
    document(
        &comparison.title,
        &comparison.caveats,
        lead,
        sections.collect(),
    )
}
