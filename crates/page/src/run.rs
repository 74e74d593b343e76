//! The page of a run.

use analysis::units::{bytes, duration};
use analysis::{Merged, Summary, cells};
use maud::{Markup, html};

use crate::breakdown::breakdown;
use crate::document::document;
use crate::{commands, findings, flame, host, over_time, ranks};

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
    let memory = host::memory(&summary.memory);
    let sections = vec![
        ("findings", "What to fix", findings::findings(summary)),
        ("breakdown", "Where the time went", breakdown(summary)),
        ("ranks", "Ranks side by side", ranks),
        ("over-time", "Over time", over_time::over_time(summary)),
        ("kernels", "Kernels", kernels),
        ("transfers", "Transfers and other commands", others),
        ("stacks", "Device time by call stack", stacks),
        ("lines", "Lines of the program", host::sites(&summary.sites)),
        ("zones", "Zones", host::zones(summary)),
        ("calls", "Host calls", host::calls(summary)),
        ("memory", "Memory at its peak", memory),
        ("problems", "Problems", host::problems(summary)),
    ];
    let mut caveats = Vec::from_iter(incomplete);
    caveats.extend(summary.caveats());
    if summary.budget_ppm > 0 || summary.overview.unpriced > 0 {
        caveats.extend(summary.overview.overhead(summary.budget_ppm));
    }
    document(&summary.title(), &caveats, overview(summary), sections)
}

fn overview(summary: &Summary) -> Markup {
    let mut figures = Vec::from_iter(cells::known_overview(summary));
    if let added_ns @ 1.. = summary.overview.added_ns {
        figures.push(("added by tracing", format!("~{}", duration(added_ns))));
    }
    if let peak @ 1.. = summary.memory.peak_bytes {
        figures.push(("peak memory", bytes(peak)));
    }
    html! { dl.figures { @for (name, value) in figures { div { dt { (name) } dd { (value) } } } } }
}
