//! Tables that the reader can sort.

use analysis::units::{bytes, duration, share};
use maud::{Markup, html};
use record::text::escape;

/// More would make the page slow to open.
pub const MAX_ROWS: usize = 300;

/// With no rows it is nothing.
pub fn table(
    label: &str,
    headings: &[&str],
    rows: impl IntoIterator<Item = Vec<Markup>>,
    foot: Option<String>,
) -> Markup {
    let rows = Vec::from_iter(rows);
    html! {
        @if !rows.is_empty() {
            .scroll role="region" aria-label=(label) tabindex="0" {
                table {
                    thead { tr { @for heading in headings { th scope="col" { button type="button" { (escape(heading)) } } } } }
                    tbody { @for row in rows { tr { @for cell in row { (cell) } } } }
                    @if let Some(foot) = foot { tfoot { tr { td colspan=(headings.len()) { (foot) } } } }
                }
            }
        }
    }
}

/// Those that get a row, and what to say of the rest.
pub fn cut<T>(items: &[T], ns: impl Fn(&T) -> u64) -> (&[T], Option<String>) {
    let (top, rest) = items.split_at(items.len().min(MAX_ROWS));
    let rest_ns = analysis::summary::sum(rest.iter().map(ns));
    (
        top,
        (!rest.is_empty()).then(|| format!("{} more, {} in all", rest.len(), duration(rest_ns))),
    )
}

pub fn text(text: &str) -> Markup {
    html! { td.text { (escape(text)) } }
}

pub fn figure(shown: &str, value: impl ToString) -> Markup {
    html! { td data-value=(value.to_string()) { (shown) } }
}

pub fn count(count: u64) -> Markup {
    figure(&count.to_string(), count)
}

pub fn size(count: u64) -> Markup {
    figure(&if count == 0 { "-".into() } else { bytes(count) }, count)
}

pub fn time(ns: impl Into<Option<u64>>) -> Markup {
    estimate(ns.into(), false)
}

pub fn estimate(ns: Option<u64>, is_estimate: bool) -> Markup {
    let mark = if is_estimate { "~" } else { "" };
    ns.map_or_else(
        || figure("-", -1),
        |ns| figure(&format!("{mark}{}", duration(ns)), ns),
    )
}

pub fn percent(part: u64, whole: u64) -> f64 {
    (part as f64 * 1e5 / whole.max(1) as f64).floor().min(1e5) / 1e3
}

/// In figures, over a bar.
pub fn part(part: u64, whole: u64) -> Markup {
    html! { td.share data-value=(part) style={ "--share:" (percent(part, whole)) "%" } { (share(part, whole)) } }
}
