//! Tables that the reader can sort.

use analysis::cells::Cell;
use analysis::summary::sum;
use analysis::units::duration;
use maud::{Markup, html};
use record::text::escape;

/// More would make the page slow to open.
pub const MAX_ROWS: usize = 300;

/// `row` gives the cells of one of the first `items`, and `foot` what to say of the rest.
/// With no items it is nothing.
pub fn table<'a, T>(
    label: &str,
    headings: impl IntoIterator<Item = &'a str>,
    items: &[T],
    mut row: impl FnMut(&T) -> Markup,
    foot: impl Fn(&[T]) -> String,
) -> Markup {
    let headings = Vec::from_iter(headings);
    let (top, rest) = items.split_at(items.len().min(MAX_ROWS));
    html! {
        @if !top.is_empty() {
            .scroll role="region" aria-label=(label) tabindex="0" {
                table {
                    thead { tr { @for heading in &headings { th scope="col" { button type="button" { (escape(heading)) } } } } }
                    tbody { @for item in top { tr { (row(item)) } } }
                    @if !rest.is_empty() { tfoot { tr { td colspan=(headings.len()) { (foot(rest)) } } } }
                }
            }
        }
    }
}

/// A foot that gives the number of the rest.
pub fn counted<T>(rest: &[T]) -> String {
    format!("{} more", rest.len())
}

/// A foot that gives their time too.
pub fn timed<T>(ns: impl Fn(&T) -> u64) -> impl Fn(&[T]) -> String {
    move |rest| {
        let total = duration(sum(rest.iter().map(&ns)));
        format!("{}, {total} in all", counted(rest))
    }
}

pub fn text(text: &str) -> Markup {
    html! { td.text { (escape(text)) } }
}

/// A share is drawn over a bar.
pub fn figures(cells: impl IntoIterator<Item = Cell>) -> Markup {
    html! {
        @for Cell { text, value, share } in cells {
            @match share {
                Some((part, whole)) => td.share data-value=(value) style={ "--share:" (percent(part, whole)) "%" } { (text) },
                None => td data-value=(value) { (text) },
            }
        }
    }
}

pub fn percent(part: u64, whole: u64) -> f64 {
    (part as f64 * 1e5 / whole.max(1) as f64).floor().min(1e5) / 1e3
}
