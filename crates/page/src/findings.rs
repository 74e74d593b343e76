//! What to fix.

use analysis::Summary;
use analysis::units::share;
use maud::{Markup, html};
use record::text::escape;

use crate::source::source;

pub fn findings(summary: &Summary) -> Markup {
    let findings = &summary.findings;
    html! {
        @if findings.is_empty() && summary.has_looked_for_findings() { p { "Nothing was found to fix." } }
        @if !findings.is_empty() {
            ol.findings {
                @for finding in findings {
                    li.guess[finding.is_guess] {
                        h3 { (escape(&finding.kind)) ": " span.saving { (finding.saving()) " (" (share(finding.cost_ns, summary.overview.untraced_ns())) " of the run)" } }
                        p.site {
                            code { (escape(&finding.location.name)) }
                            @if let Some(site) = finding.location.site() { " at " code { (escape(&site)) } }
                        }
                        @if let Some(code) = &finding.code { (source(code, finding.location.line.unwrap_or(1), None)) }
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
