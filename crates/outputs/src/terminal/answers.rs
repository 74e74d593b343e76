//! Where the time went, and what to fix.

use analysis::summary::{Breakdown, Finding, MetricEntry, Overview, sum};
use analysis::units::{duration, share};

use super::cells::marked;
use super::table::{Rows, Table, paragraph};

/// Each figure's name, its value if it was measured, and whether that is an estimate.
pub fn overview_figures(
    overview: &Overview,
    times_transfers: bool,
) -> [(&'static str, Option<u64>, bool); 5] {
    [
        ("wall", Some(overview.wall_ns), false),
        (
            "device busy",
            Some(overview.device_busy_ns),
            overview.estimated,
        ),
        ("host waiting", Some(overview.host_waiting_ns), false),
        ("building programs", Some(overview.building_ns), false),
        (
            "transfers",
            times_transfers.then_some(overview.transfer_ns),
            overview.estimated,
        ),
    ]
}

pub fn overview(overview: &Overview, times_transfers: bool) -> String {
    let figures = overview_figures(overview, times_transfers).into_iter();
    let known = figures.filter_map(|(name, ns, estimated)| {
        Some(format!("{name} {}", marked(duration(ns?), estimated)))
    });
    let known = Vec::from_iter(known);
    let lines = Vec::from_iter(known.chunks(3).map(|line| line.join(", ")));
    format!("In all: {}\n", lines.join(",\n  "))
}

/// `place` ends the title.
pub fn breakdown(devices: &[&Breakdown], place: &str) -> String {
    let mut table = Table::new(
        &format!("Where the time went {place}"),
        &["the device was", "time", "share"],
        Rows::All,
    );
    let (wall_ns, estimated) = (
        sum(devices.iter().map(|device| device.wall_ns)),
        devices.iter().any(|device| device.estimated),
    );
    for (index, name) in Breakdown::PARTS.into_iter().enumerate() {
        if let ns @ 1.. = sum(devices.iter().map(|device| device.parts()[index])) {
            table.row(
                name,
                [duration(ns), share(ns, wall_ns)].map(|figure| marked(figure, estimated)),
            );
        }
    }
    table.to_string()
}

pub fn metrics(metrics: &[MetricEntry], rows: Rows) -> String {
    let mut table = Table::new(
        "The devices' own counters",
        &["counter", "mean", "highest"],
        rows,
    );
    for metric in rows.split(metrics).0 {
        let figures = [
            metric.mean,
            metric.over_time.values.iter().copied().max().unwrap_or(0),
        ];
        table.row(
            &format!("{}: {}", metric.device, metric.name),
            figures.map(|value| format!("{value} {}", metric.unit)),
        );
    }
    table.to_string()
}

pub fn findings(findings: &[Finding], wall_ns: u64, rows: Rows) -> String {
    if findings.is_empty() {
        return "\nNothing was found to fix.\n".into();
    }
    let (mut text, (top, rest)) = (
        String::from("\nWhat to fix, most expensive first\n"),
        rows.split(findings),
    );
    for (index, finding) in top.iter().enumerate() {
        let heading = format!(
            "{}. {}: {} ({} of the run)",
            index + 1,
            finding.kind,
            finding.saving(),
            share(finding.cost_ns, wall_ns)
        );
        let site = finding
            .location
            .site()
            .map(|site| format!(" at {site}"))
            .unwrap_or_default();
        text += &paragraph(&heading, 2, 3);
        text += &paragraph(&format!("{}{site}", finding.location.name), 5, 2);
        text.extend(
            finding
                .code
                .iter()
                .map(|code| paragraph(&format!("| {code}"), 7, 2)),
        );
        text += &paragraph(&finding.evidence, 5, 0);
        text += &paragraph(&format!("Fix: {}", finding.cure), 5, 0);
    }
    if !rest.is_empty() {
        let cost = duration(sum(rest.iter().map(|finding| finding.cost_ns)));
        text += &format!("  {} more would save {cost} (see --all)\n", rest.len());
    }
    if findings
        .iter()
        .all(|finding| finding.location.file.is_none())
    {
        text += "  Run with --stacks to see the line of each.\n";
    }
    text
}
