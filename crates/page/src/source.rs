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

/// The index of the line that defines a kernel. Where a macro hides that, the first that names it.
pub fn line_of_kernel(code: &str, name: &str) -> Option<usize> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mentions = code.match_indices(name).filter_map(|(at, _)| {
        let (before, after) = (&code[..at], &code[at + name.len()..]);
        let is_in_comment =
            before.rfind("/*") > before.rfind("*/") || before.rfind("//") > before.rfind('\n');
        let is_whole = !before.ends_with(is_word) && !after.starts_with(is_word);
        (is_whole && !is_in_comment).then_some((before, after))
    });
    // A declaration or a call ends before any body begins.
    let defines = |(_, after): &(&str, &str)| {
        let end = after.chars().find(|letter| matches!(letter, '{' | ';'));
        after.trim_start().starts_with('(') && end == Some('{')
    };
    let (before, _) = mentions.find_or_first(defines)?;
    Some(before.matches('\n').count())
}
