//! Where the time went.

use analysis::Summary;
use analysis::cells::{self, Cell};
use analysis::summary::{Breakdown, MetricEntry};
use itertools::{Itertools, chain};
use record::text::escape;

use super::table::{Rows, Table, is_telling, paragraphs, shortened};

pub fn overview(summary: &Summary) -> String {
    let figures = cells::known_overview(summary).map(|(name, time)| format!("{name} {time}"));
    let figures = figures.collect_vec();
    let mut lines = figures.chunks(3).map(|line| line.join(", "));
    let whose = summary.slowest.as_ref().map_or("In all".into(), |its| {
        format!("The slowest is {}", shortened(&escape(&its.process), 30))
    });
    format!("{whose}: {}\n", lines.join(",\n  "))
}

/// Each device's breakdown, and what tracing added.
pub fn time_spent(summary: &Summary, rows: Rows) -> String {
    let overview = &summary.overview;
    let tells = rows == Rows::All
        || summary.budget_ppm > 0
        || is_telling(overview.added_ns, overview.wall_ns);
    let tables = match summary.merged_breakdown() {
        Some(all) => breakdown(&all, "all devices, added up", rows),
        None => summary
            .breakdown
            .iter()
            .map(|its| breakdown(its, &its.place(), rows))
            .collect(),
    };
    tables + &paragraphs(overview.overhead(summary.budget_ppm).filter(|_| tells))
}

fn breakdown(device: &Breakdown, place: &str, rows: Rows) -> String {
    let title = format!("Where the time went on {place}");
    let mut table = Table::new(&title, "the device was", &["time", "of run"], Rows::All);
    let parts = device.used_parts().flat_map(|(index, name, ns)| {
        chain!(
            [(name.to_owned(), ns)],
            device
                .inside(index)
                .map(|(name, ns)| (format!("  {name}"), ns))
        )
    });
    for (name, ns) in parts.filter(|&(_, ns)| rows == Rows::All || is_telling(ns, device.wall_ns)) {
        let cells = [Cell::time(ns), Cell::share(ns, device.wall_ns)];
        table.row(&name, cells.map(|cell| cell.marked(device.estimated)));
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
