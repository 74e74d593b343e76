//! Source code, beside its line numbers.

use maud::{Markup, html};
use record::text::escape;

pub fn source(code: &str, first_line: u32) -> Markup {
    let lines: Vec<_> = code
        .lines()
        .map(|line| escape(&line.replace('\t', "    ")).into_owned())
        .collect();
    let numbers: Vec<_> = (u64::from(first_line.max(1))..)
        .take(lines.len())
        .map(|number| number.to_string())
        .collect();
    html! {
        .source role="group" aria-label="Source" tabindex=[(lines.len() > 1).then_some(0)] {
            pre.numbers aria-hidden="true" { (numbers.join("\n")) }
            pre { code { (lines.join("\n")) } }
        }
    }
}
