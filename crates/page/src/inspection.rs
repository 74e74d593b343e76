//! The page of `inspect`.

use inspected::{Finding, Kernel, Report};
use itertools::{Itertools, chain};
use maud::{Markup, html};
use record::text::escape;

use crate::document::document;
use crate::listing::{anchor, listing};
use crate::roofline::rooflines;

pub fn inspection(title: &str, report: &Report) -> String {
    let kernels = &report.kernels;
    let names = kernels.iter().map(|its| escape(&its.name)).collect_vec();
    let ids = (1..=kernels.len())
        .map(|number| format!("kernel{number}"))
        .collect_vec();
    let sections = itertools::izip!(&ids, &names, kernels)
        .map(|(id, name, its)| (&**id, &**name, section(id, its)));
    let roofline = (
        "roofline",
        "Roofline",
        rooflines(&std::iter::zip(&ids, kernels).collect_vec()),
    );
    let wrong = kernels.iter().filter(|its| !its.problems.is_empty());
    let caveats = wrong
        .map(|its| {
            format!(
                "The kernel {} accesses memory outside its buffers or local arrays.",
                its.name
            )
        })
        .collect_vec();
    document(
        title,
        &caveats,
        html! {},
        chain!([roofline], sections).collect(),
    )
}

fn section(id: &str, kernel: &Kernel) -> Markup {
    html! {
        .kernel {
            p.hint { (escape(&kernel.launch())) }
            p.answer { (escape(&kernel.verdict)) }
            @for note in &kernel.notes { p.hint { (escape(note)) } }
            dl.terms { @for (name, value) in kernel.figures() { dt { (name) } dd { (value) } } }
            @if !kernel.problems.is_empty() || !kernel.findings.is_empty() {
                ol.findings { @for its in chain!(&kernel.problems, &kernel.findings) { (finding(id, kernel, its)) } }
            }
            (listing(id, kernel))
        }
    }
}

fn finding(id: &str, kernel: &Kernel, finding: &Finding) -> Markup {
    let location = &finding.location;
    html! {
        li style=[finding.overrun.as_ref().map(|_| "--edge: var(--bad)")] {
            h3 {
                (finding.kind.name()) " at "
                a href={ "#" (anchor(id, kernel, &location.file, location.line)) } { (escape(&location.to_string())) }
            }
            p { code { (escape(&location.source)) } }
            p { (escape(&finding.evidence)) }
            p { b { "Fix: " } (finding.fix) }
        }
    }
}
