//! Source code, beside its line numbers.

use itertools::Itertools;
use maud::{Markup, html};
use record::text::escape;

/// It opens at the line that has the index `marked`.
pub fn source(code: &str, first_line: u32, marked: Option<usize>) -> Markup {
    let escaped = |line: &str| escape(&line.replace('\t', "    ")).into_owned();
    let lines = code.lines().map(escaped).collect_vec();
    let mut numbers = (u64::from(first_line.max(1))..).take(lines.len());
    html! {
        .source role="group" aria-label="Source" tabindex="0" {
            pre.numbers aria-hidden="true" { (numbers.join("\n")) }
            pre { code {
                @for (index, line) in lines.iter().enumerate() {
                    @if index > 0 { "\n" }
                    @if Some(index) == marked { mark { (line) } } @else { (line) }
                }
            } }
        }
    }
}
