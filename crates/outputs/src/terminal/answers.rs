//! Where the time went, and what to fix.

use analysis::Summary;
use analysis::cells::{self, Cell};
use analysis::summary::{Breakdown, Finding, MetricEntry, sum};
use analysis::units::{duration, share};
use itertools::Itertools;

use super::table::{Rows, Table, paragraph, paragraphs};

pub fn overview(summary: &Summary) -> String {
    let figures = cells::known_overview(summary).map(|(name, time)| format!("{name} {time}"));
    let figures = figures.collect_vec();
    let mut lines = figures.chunks(3).map(|line| line.join(", "));
    format!("In all: {}\n", lines.join(",\n  "))
}

/// What tracing added, and each device's breakdown.
pub fn time_spent(summary: &Summary) -> String {
    let mut text = paragraphs(summary.overview.overhead(summary.budget_ppm));
    if let Some(all) = summary.merged_breakdown() {
        return text + &breakdown(&all, "all devices, added up");
    }
    for device in &summary.breakdown {
        text += &breakdown(device, &device.place());
    }
    text
}

fn breakdown(device: &Breakdown, place: &str) -> String {
    let title = format!("Where the time went on {place}");
    let mut table = Table::new(&title, "the device was", &["time", "share"], Rows::All);
    for (_, name, ns) in device.used_parts() {
        let cells = [Cell::time(ns), Cell::share(ns, device.wall_ns)];
        table.row(name, cells.map(|cell| cell.marked(device.estimated)));
    }
    table.text()
}

pub fn metrics(metrics: &[MetricEntry], rows: Rows) -> String {
    let title = "The devices' own counters";
    let mut table = Table::new(title, "counter", &["mean", "highest"], rows);
    for metric in rows.split(metrics).0 {
        let cell = |value: u64| Cell::new(format!("{value} {}", metric.unit), value as f64);
        let name = format!("{}: {}", metric.device, metric.name);
        table.row(&name, [metric.mean, metric.over_time.highest()].map(cell));
    }
    table.text()
}

pub fn findings(findings: &[Finding], wall_ns: u64, rows: Rows) -> String {
    if findings.is_empty() {
        return "\nNothing was found to fix.\n".into();
    }
    let mut text = String::from("\nWhat to fix, most expensive first\n");
    let (top, rest) = rows.split(findings);
    for (number, finding) in (1..).zip(top) {
        let (saving, share) = (finding.saving(), share(finding.cost_ns, wall_ns));
        let heading = format!("{number}. {}: {saving} ({share} of the run)", finding.kind);
        let call = match finding.location.site() {
            Some(site) => format!("{} at {site}", finding.location.name),
            None => finding.location.name.clone(),
        };
        text += &paragraph(&heading, 2, 3);
        text += &paragraph(&call, 5, 2);
        if let Some(code) = &finding.code {
            text += &paragraph(&format!("| {code}"), 7, 2);
        }
        text += &paragraph(&finding.evidence, 5, 0);
        text += &paragraph(&format!("Fix: {}", finding.cure), 5, 0);
    }
    if !rest.is_empty() {
        let cost = duration(sum(rest.iter().map(|finding| finding.cost_ns)));
        text += &format!("  {} more would save {cost} (see --all)\n", rest.len());
    }
    if findings.iter().all(|its| its.location.file.is_none()) {
        text += "  Run with --stacks to see the line of each.\n";
    }
    text
}
