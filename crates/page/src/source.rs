//! Source code, beside its line numbers.

use itertools::Itertools;
use maud::{Markup, html};
use record::text::escape;

pub fn source(code: &str, first_line: u32) -> Markup {
    let escaped = |line: &str| escape(&line.replace('\t', "    ")).into_owned();
    let lines = code.lines().map(escaped).collect_vec();
    let mut numbers = (u64::from(first_line.max(1))..).take(lines.len());
    html! {
        .source role="group" aria-label="Source" tabindex=[(lines.len() > 1).then_some(0)] {
            pre.numbers aria-hidden="true" { (numbers.join("\n")) }
            pre { code { (lines.join("\n")) } }
        }
    }
}
