//! What to fix.

use analysis::Summary;
use maud::{Markup, html};
use record::text::escape;

use crate::source::source;

pub fn findings(summary: &Summary) -> Markup {
    let findings = &summary.findings;
    html! {
        @if let Some(verdict) = &summary.verdict { p { (escape(&verdict.text)) } }
        @for problem in &summary.problems {
            h3 { (escape(&problem.title())) }
            p.site { code { (escape(&problem.location.describe())) } }
            p { (escape(&problem.evidence)) }
            p { strong { "Fix: " } (escape(&problem.cure)) }
        }
        @if !findings.is_empty() {
            ol.findings {
                @for finding in findings {
                    li.guess[finding.is_guess] {
                        h3 { (escape(&finding.kind)) ": " span.saving { (escape(&finding.saving(summary.overview.untraced_ns()))) } }
                        p.site {
                            code { (escape(&finding.location.name)) }
                            @if let Some(site) = finding.location.site() { " at " code { (escape(&site)) } }
                        }
                        @if let Some(code) = &finding.path.code { (source(code, finding.location.line.unwrap_or(1), None)) }
                        p { (escape(&finding.evidence)) }
                        p { strong { "Fix: " } (escape(&finding.cure)) }
                    }
                }
            }
            @if findings.iter().all(|finding| finding.location.file.is_none()) {
                p.hint { "Run with " code { "--stacks" } " to see the line of each." }
            }
        }
    }
}
