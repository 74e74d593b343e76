//! What is wrong, and what is slow.

use analysis::Summary;
use analysis::summary::{CallPath, Finding, Location, Problem};
use itertools::Itertools;
use maud::{Markup, html};
use record::text::escape;

use crate::source::source;

/// So many of a list are open, and so many are on the page.
const OPEN: usize = 5;
const MAX_ITEMS: usize = 100;
/// A heading names no more processes than this.
const NAMED: usize = 4;

/// A problem or a finding.
struct Item<'a> {
    heading: Markup,
    is_guess: bool,
    location: &'a Location,
    path: &'a CallPath,
    also: &'a [Location],
    processes: &'a [String],
    evidence: &'a str,
    cure: &'a str,
}

pub fn problems(summary: &Summary) -> Markup {
    list(&summary.problems.iter().map(Item::of_problem).collect_vec())
}

pub fn findings(summary: &Summary) -> Markup {
    let run_ns = summary.overview.untraced_ns();
    let findings = summary.findings.iter();
    list(
        &findings
            .map(|its| Item::of_finding(its, run_ns))
            .collect_vec(),
    )
}

fn list(all: &[Item<'_>]) -> Markup {
    let (kept, left_out) = all.split_at(all.len().min(MAX_ITEMS));
    let (open, folded) = kept.split_at(kept.len().min(OPEN));
    html! {
        @if !open.is_empty() { ol.findings { @for item in open { (item.draw()) } } }
        @if !folded.is_empty() {
            details {
                summary { (folded.len()) " more" }
                ol.findings start=(OPEN + 1) { @for item in folded { (item.draw()) } }
            }
        }
        @if !left_out.is_empty() { p.hint { "Left out: " (left_out.len()) " more." } }
        @if let Some(advice) = all.iter().find_map(|item| item.location.advice()) { p.hint { (escape(&advice)) } }
    }
}

impl<'a> Item<'a> {
    fn of_problem(its: &'a Problem) -> Self {
        Self {
            heading: html! { (escape(&its.title())) },
            is_guess: its.is_guess,
            location: &its.location,
            path: &its.path,
            also: &[],
            processes: &its.processes,
            evidence: &its.evidence,
            cure: &its.cure,
        }
    }

    fn of_finding(its: &'a Finding, run_ns: u64) -> Self {
        Self {
            heading: html! { (escape(&its.kind)) ": " span.saving { (escape(&its.saving(run_ns))) } },
            is_guess: its.is_guess,
            location: &its.location,
            path: &its.path,
            also: &its.also,
            processes: &its.processes,
            evidence: &its.evidence,
            cure: &its.cure,
        }
    }

    fn draw(&self) -> Markup {
        let (location, path) = (self.location, self.path);
        html! {
            li.guess[self.is_guess] {
                h3 { (self.heading) }
                p.site {
                    code { (escape(&location.name)) }
                    @if let Some(site) = location.site() { " at " code { (escape(&site)) } }
                    @if let Some(frame) = &path.through { ", through " code { (escape(&frame.to_string())) } }
                }
                @if let Some(code) = &path.code { (source(code, location.line.unwrap_or(1), None)) }
                @for other in self.also { p.site { "and " code { (escape(&other.describe())) } } }
                p { (escape(self.evidence)) }
                p { strong { "Fix: " } (escape(self.cure)) }
                @if let Some(caller) = path.callers.first() {
                    details.callers {
                        summary { "Called from " code { (escape(&caller.function)) } }
                        ul { @for frame in &path.callers { li { code { (escape(&frame.to_string())) } } } }
                    }
                }
                @if self.processes.len() > NAMED {
                    details.processes {
                        summary { "All " (self.processes.len()) " processes" }
                        p { (escape(&in_ranges(self.processes))) }
                    }
                }
            }
        }
    }
}

/// `ranks 0 to 12, rank 15, pid 9 on node`.
fn in_ranges(processes: &[String]) -> String {
    let rank = |label: &String| label.strip_prefix("rank ")?.parse::<u32>().ok();
    let ranks = processes.iter().filter_map(rank).sorted().dedup();
    let ranges = ranks
        .map(|its| (its, its))
        .coalesce(|one, next| match next.0 - one.1 {
            1 => Ok((one.0, next.1)),
            _ => Err((one, next)),
        });
    let ranges = ranges.map(|(first, last)| match first == last {
        true => format!("rank {first}"),
        false => format!("ranks {first} to {last}"),
    });
    let others = processes.iter().filter(|label| rank(label).is_none());
    ranges.chain(others.cloned()).join(", ")
}
