//! A kernel's source, with its figures beside the lines.

use std::collections::{BTreeMap, BTreeSet};

use inspected::{Kernel, Line, SourceFile};
use itertools::chain;
use maud::{Markup, html};
use record::text::{escape, truncated};

use crate::table::figures;

/// A source may hold a whole library. Of the lines that are not the kernel's, those this near to one are shown.
const CONTEXT: u32 = 5;
const MAX_LINE_BYTES: usize = 4000;

/// The id of a line's row.
pub fn anchor(id: &str, kernel: &Kernel, file: &Option<String>, line: u32) -> String {
    let file = kernel.files.iter().position(|its| its.name == *file);
    format!("{id}-{}-{line}", file.unwrap_or(0))
}

pub fn listing(id: &str, kernel: &Kernel) -> Markup {
    html! {
        @if !kernel.lines.is_empty() { p.hint { (Line::LEGEND) " The bar behind a line is a rough estimate of its share of the work." } }
        @for file in &kernel.files { (table(id, kernel, file)) }
    }
}

fn table(id: &str, kernel: &Kernel, file: &SourceFile) -> Markup {
    let own = kernel
        .lines
        .iter()
        .filter(|its| its.location.file == file.name);
    let own = BTreeMap::from_iter(own.map(|its| (its.location.line, its)));
    let shown = BTreeSet::from_iter(
        own.keys()
            .flat_map(|line| line.saturating_sub(CONTEXT)..=line + CONTEXT),
    );
    let name = escape(file.name.as_deref().unwrap_or("source"));
    let flags = |line| {
        chain!(&kernel.problems, &kernel.findings)
            .filter(move |its| (&its.location.file, its.location.line) == (&file.name, line))
    };
    html! {
        @if !own.is_empty() {
            .scroll.listing role="region" aria-label=(name) tabindex="0" {
                table {
                    thead { tr { th scope="col" { "line" } th scope="col" style="text-align: left" { (name) } @for heading in Line::HEADINGS { th scope="col" { (heading) } } } }
                    tbody {
                        @for (text, number) in file.text.lines().zip(1..) {
                            @if shown.contains(&number) {
                                @let line = own.get(&number);
                                tr id=(anchor(id, kernel, &file.name, number)) {
                                    td { (number) }
                                    td.code style=[line.map(|its| format!("--share: {:.1}%", its.weight * 100.0))] {
                                        code { (escape(&truncated(text, MAX_LINE_BYTES).replace('\t', "    "))) }
                                        @for finding in flags(number) { " " span.flag { (finding.kind.name()) } }
                                    }
                                    @if let Some(line) = line { (figures(line.cells())) }
                                }
                            } @else if shown.contains(&(number + 1)) {
                                tr { td { "⋮" } }
                            }
                        }
                    }
                }
            }
        }
    }
}
