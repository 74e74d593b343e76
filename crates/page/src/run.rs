//! The page of a run.

use analysis::units::{bytes, duration};
use analysis::{Merged, Summary, cells};
use maud::{Markup, html};
use record::text::escape;

use crate::breakdown::breakdown;
use crate::document::document;
use crate::{builds, commands, findings, flame, host, over_time, own_code, ranks};

pub fn summary(summary: &Summary) -> String {
    page(summary, ranks::of_summary(summary), None)
}

pub fn merged(merged: &Merged) -> String {
    let totals = merged.totals();
    page(
        &totals,
        ranks::of_merged(merged, &totals),
        ranks::incomplete(merged),
    )
}

fn page(summary: &Summary, ranks: Markup, incomplete: Option<String>) -> String {
    let [kernels, others] = commands::commands(summary);
    let stacks = flame::device_time(&summary.stacks);
    let [memory, host_memory] = host::memories(summary);
    let sections = vec![
        ("problems", "Problems", findings::problems(summary)),
        ("findings", "What to fix", findings::findings(summary)),
        ("breakdown", "Where the time went", breakdown(summary)),
        ("ranks", "Ranks side by side", ranks),
        ("over-time", "Over time", over_time::over_time(summary)),
        ("kernels", "Kernels", kernels),
        ("transfers", "Transfers and other commands", others),
        ("builds", "Builds", builds::builds(summary)),
        ("stacks", "Device time by call stack", stacks),
        (
            "own-code",
            "The host's own code",
            own_code::own_code(summary),
        ),
        ("lines", "Lines of the program", host::sites(&summary.sites)),
        ("zones", "Zones", host::zones(summary)),
        ("calls", "Host calls", host::calls(summary)),
        ("memory", "Device memory at its peak", memory),
        ("host-memory", "Host memory in buffers", host_memory),
        ("counts", "Errors and leftovers", host::counts(summary)),
    ];
    let mut caveats = Vec::from_iter(incomplete);
    caveats.extend(summary.caveats());
    if summary.budget_ppm > 0 || summary.overview.unpriced > 0 {
        caveats.extend(summary.overview.overhead(summary.budget_ppm));
    }
    document(&summary.title(), &caveats, lead(summary), sections)
}

/// The verdict and the totals. Of several processes, they are the slowest one's.
fn lead(summary: &Summary) -> Markup {
    let slowest = summary.slowest.as_ref();
    let mut figures = Vec::from_iter(cells::known_overview(summary));
    if let added_ns @ 1.. = slowest
        .map_or(&summary.overview, |its| &its.overview)
        .added_ns
    {
        figures.push(("added by tracing", format!("~{}", duration(added_ns))));
    }
    // The highest peak of several need not be the slowest one's.
    if summary.processes.is_empty() && summary.memory.peak_bytes > 0 {
        figures.push(("peak memory", bytes(summary.memory.peak_bytes)));
    }
    html! {
        @if let Some(verdict) = &summary.verdict { p.answer { (escape(&verdict.text)) } }
        @match slowest {
            Some(its) => p { "The slowest is " b { (escape(&its.process)) } ", and these totals are its own. The tables add up all processes." },
            None if !summary.processes.is_empty() => p { "These totals add up all processes." },
            None => {},
        }
        dl.figures { @for (name, value) in figures { div { dt { (name) } dd { (value) } } } }
    }
}
