//! The page of a comparison.

use analysis::comparison::{Change, Comparison};
use itertools::{Itertools, chain};
use maud::html;
use record::text::escape;

use crate::document::document;
use crate::table::{table, text};

pub fn comparison(comparison: &Comparison) -> String {
    let row = |change: &Change| {
        html! {
            (text(&change.name))
            @for cell in change.cells() { td class=(change.verdict().word()) data-value=(cell.value) { (cell.text) } }
        }
    };
    let id = |topic| format!("{topic:?}").to_lowercase();
    let ids = comparison.changes.keys().map(id).collect_vec();
    let sections = std::iter::zip(&ids, &comparison.changes).map(|(id, (topic, changes))| {
        let headings = chain!(["name"], Change::HEADINGS);
        let body = table(topic.title(), headings, changes, row, Change::summed_up);
        (id.as_str(), topic.title(), body)
    });
    let lead = html! {
        @if let Some(conclusion) = comparison.conclusion() {
            p.conclusion.slower[comparison.fails()] { (escape(&conclusion)) }
        }
    };
    let Comparison { title, caveats, .. } = comparison;
    document(title, caveats, lead, sections.collect())
}
