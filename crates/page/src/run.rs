//! The page of a run.

use analysis::units::{bytes, duration};
use analysis::{Merged, Summary};
use maud::{Markup, html};

use crate::document::{Section, document};
use crate::{breakdown, charts, commands, findings, flame, host, ranks};

pub fn summary(summary: &Summary) -> String {
    page(summary, ranks::of_summary(summary))
}

pub fn merged(merged: &Merged) -> String {
    page(&merged.clone().into_summary(), ranks::of_merged(merged))
}

fn page(summary: &Summary, ranks: Markup) -> String {
    let sections = vec![
        Section::new("findings", "What to fix", findings::findings(summary)),
        Section::new(
            "breakdown",
            "Where the time went",
            breakdown::breakdown(summary),
        ),
        Section::new("ranks", "Ranks side by side", ranks),
        Section::new("over-time", "Over time", charts::over_time(summary)),
        Section::new("kernels", "Kernels", commands::kernels(summary)),
        Section::new(
            "transfers",
            "Transfers and other commands",
            commands::others(summary),
        ),
        Section::new(
            "stacks",
            "Device time by call stack",
            flame::flame_graph(&summary.stacks),
        ),
        Section::new("lines", "Lines of the program", host::sites(&summary.sites)),
        Section::new("zones", "Zones", host::zones(&summary.zones)),
        Section::new("calls", "Host calls", host::calls(summary)),
        Section::new(
            "memory",
            "Memory at its peak",
            host::memory(&summary.memory),
        ),
        Section::new("problems", "Problems", host::problems(summary)),
    ];
    let mut caveats = summary.caveats();
    let needs_words = summary.budget_ppm > 0 || summary.overview.unpriced > 0;
    caveats.extend(
        summary
            .overview
            .overhead(summary.budget_ppm)
            .filter(|_| needs_words),
    );
    document(&summary.title(), &caveats, overview(summary), sections)
}

fn overview(summary: &Summary) -> Markup {
    let overview = &summary.overview;
    let device_time = |ns| {
        format!(
            "{}{}",
            if overview.estimated { "~" } else { "" },
            duration(ns)
        )
    };
    let figures = [
        Some(("wall", duration(overview.wall_ns))),
        Some(("device busy", device_time(overview.device_busy_ns))),
        Some(("host waiting", duration(overview.host_waiting_ns))),
        Some(("building programs", duration(overview.building_ns))),
        summary
            .kernels
            .is_none()
            .then(|| ("transfers", device_time(overview.transfer_ns))),
        (overview.added_ns > 0).then(|| {
            (
                "added by tracing",
                format!("~{}", duration(overview.added_ns)),
            )
        }),
        (summary.memory.peak_bytes > 0).then(|| ("peak memory", bytes(summary.memory.peak_bytes))),
    ];
    html! { dl.figures { @for (name, value) in figures.into_iter().flatten() { div { dt { (name) } dd { (value) } } } } }
}
