//! Tables that the reader can sort.

use analysis::cells::Cell;
use analysis::summary::sum;
use analysis::units::duration;
use maud::{Markup, html};
use record::text::escape;

/// More would make the page slow to open.
const MAX_ROWS: usize = 300;

/// The order in which a table's items come.
#[derive(Clone, Copy)]
pub enum Order<'a> {
    /// By the column with this heading.
    Descending(&'a str),
    /// Any other, in a sentence.
    Described(&'a str),
}

pub struct Table<'a> {
    label: &'a str,
    headings: Vec<&'a str>,
    order: Order<'a>,
    note: String,
    max_rows: usize,
}

impl<'a> Table<'a> {
    pub fn new(
        label: &'a str,
        headings: impl IntoIterator<Item = &'a str>,
        order: Order<'a>,
    ) -> Self {
        Self {
            label,
            headings: Vec::from_iter(headings),
            order,
            note: String::new(),
            max_rows: MAX_ROWS,
        }
    }

    /// What else its reader must know, such as what its shares are of.
    pub fn note(self, note: impl Into<String>) -> Self {
        let note = note.into();
        Self { note, ..self }
    }

    pub fn max_rows(self, max_rows: usize) -> Self {
        Self { max_rows, ..self }
    }

    /// `row` gives the cells of one of the first `items`, and `foot` what to say of the rest.
    /// With no items it is nothing.
    pub fn draw<T>(
        &self,
        items: &[T],
        mut row: impl FnMut(&T) -> Markup,
        foot: impl Fn(&[T]) -> String,
    ) -> Markup {
        let (top, rest) = items.split_at(items.len().min(self.max_rows));
        let (order, sorted_at) = match self.order {
            Order::Descending(by) => (
                format!("Sorted by {by}, largest first."),
                self.headings.iter().position(|&heading| heading == by),
            ),
            Order::Described(words) => (words.into(), None),
        };
        html! {
            @if !top.is_empty() {
                .table {
                    p.hint {
                        (self.note) " "
                        @if top.len() > 1 { span.order aria-live="polite" { (order) } }
                    }
                    .scroll role="region" aria-label=(self.label) tabindex="0" {
                        table {
                            thead { tr {
                                @for (at, heading) in self.headings.iter().enumerate() {
                                    th scope="col" aria-sort=[(sorted_at == Some(at)).then_some("descending")] {
                                        button type="button" { (escape(heading)) }
                                    }
                                }
                            } }
                            tbody { @for item in top { tr { (row(item)) } } }
                        }
                    }
                    @if !rest.is_empty() { p.hint { "Left out: " (foot(rest)) "." } }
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

/// A name that opens to show more. It must be the first cell of its row.
pub fn opening(name: Markup, more: Markup) -> Markup {
    html! { td.text { details { summary { (name) } .opened { div { (more) } } } } }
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
