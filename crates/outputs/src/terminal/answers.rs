//! The answer: what is wrong, what is slow, and the verdict. It comes last, and fits one screen.

use analysis::Summary;
use analysis::summary::{CallPath, Finding, Location, Problem};
use itertools::{Itertools, chain};
use record::text::truncated;
use record::{Frame, without_parameters};

use super::table::{Rows, paragraph, shortened};

/// For the problems and findings that are shown in full, and how many more get one line each.
const LINES: usize = 18;
const BRIEF: usize = 3;
const CALLERS: usize = 2;

/// A problem or a finding.
struct Item<'a> {
    heading: String,
    location: &'a Location,
    path: &'a CallPath,
    also: &'a [Location],
    evidence: &'a str,
    cure: &'a str,
}

pub fn answers(summary: &Summary, rows: Rows) -> String {
    let run_ns = summary.overview.untraced_ns();
    let problems = summary.problems.iter().map(Item::of_problem).collect_vec();
    let findings = summary
        .findings
        .iter()
        .map(|its| Item::of_finding(its, run_ns))
        .collect_vec();
    let mut room = if rows == Rows::All { usize::MAX } else { LINES };
    let mut text = list("Problems", &problems, &mut room, rows);
    text += &list("Findings, most expensive first", &findings, &mut room, rows);
    let advice = chain!(&problems, &findings).find_map(|item| item.location.advice());
    text.extend(advice.map(|advice| paragraph(&advice, 2, 0)));
    if let Some(verdict) = &summary.verdict {
        text.extend([
            "\n",
            &paragraph(&format!("Verdict: {}", verdict.text), 0, 2),
        ]);
    }
    text
}

/// The first is always shown in full.
fn list(title: &str, items: &[Item<'_>], room: &mut usize, rows: Rows) -> String {
    if items.is_empty() {
        return String::new();
    }
    let (mut text, mut brief) = (format!("\n{title}\n"), 0);
    for (index, item) in items.iter().enumerate() {
        let full = item.in_full(index + 1, rows);
        match room.checked_sub(full.lines().count()) {
            left if index == 0 || (brief == 0 && left.is_some()) => {
                *room = left.unwrap_or(0);
                text += &full;
            }
            _ if brief == BRIEF => {
                return text + &format!("  and {} more (see --all)\n", items.len() - index);
            }
            _ => {
                let place = item
                    .location
                    .short_site()
                    .unwrap_or_else(|| item.location.name.clone());
                text += &paragraph(
                    &shortened(&format!("{}. {}, at {place}", index + 1, item.heading), 96),
                    2,
                    3,
                );
                brief += 1;
            }
        }
    }
    text + if brief > 0 {
        "  (--all shows each in full)\n"
    } else {
        ""
    }
}

impl<'a> Item<'a> {
    fn of_problem(its: &'a Problem) -> Self {
        Self {
            heading: its.title(),
            location: &its.location,
            path: &its.path,
            also: &[],
            evidence: &its.evidence,
            cure: &its.cure,
        }
    }

    fn of_finding(its: &'a Finding, run_ns: u64) -> Self {
        Self {
            heading: format!("{}: {}", its.kind, its.saving(run_ns)),
            location: &its.location,
            path: &its.path,
            also: &its.also,
            evidence: &its.evidence,
            cure: &its.cure,
        }
    }

    fn in_full(&self, number: usize, rows: Rows) -> String {
        let limit = if rows == Rows::All {
            usize::MAX
        } else {
            CALLERS
        };
        let listed = |label, names: Vec<String>| {
            (!names.is_empty()).then(|| format!("{label} {}", names.join(", ")))
        };
        let around = chain!(
            listed(
                "also at",
                self.also.iter().filter_map(Location::short_site).collect()
            ),
            listed("through", self.path.through.iter().map(short).collect()),
            listed(
                "called from",
                self.path.callers.iter().take(limit).map(short).collect()
            ),
        );
        let around = Some(around.collect_vec().join("; ")).filter(|text| !text.is_empty());
        let mut text = paragraph(&format!("{number}. {}", self.heading), 2, 3);
        text += &paragraph(&self.location.describe(), 5, 2);
        text.extend(
            self.path
                .code
                .as_ref()
                .map(|code| paragraph(&format!("| {}", truncated(code, limit.max(180))), 7, 2)),
        );
        text.extend(around.map(|around| paragraph(&around, 7, 2)));
        text + &paragraph(self.evidence, 5, 0) + &paragraph(&format!("Fix: {}", self.cure), 5, 0)
    }
}

/// `solve (main.c:12)`.
fn short(frame: &Frame) -> String {
    let (function, file) = (
        shortened(without_parameters(&frame.function), 40),
        frame.file.rsplit('/').next().unwrap_or_default(),
    );
    match frame.line {
        0 => function,
        line => format!("{function} ({file}:{line})"),
    }
}
