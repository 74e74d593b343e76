//! The pieces that one summary and a merged report share.

use std::collections::BTreeMap;

use analysis::Distribution;
use analysis::summary::{DeviceEntry, ErrorEntry, HostEntry, Overview, Selection, ZoneEntry};
use record::text::escape;

use super::table::{Table, bandwidth, bytes, duration};

/// The headings of [`call_figures`].
pub const CALL_FIGURES: [&str; 9] = [
    "total", "count", "errors", "mean", "min", "p50", "p99", "max", "bytes",
];

/// The headings of [`command_figures`].
pub const COMMAND_FIGURES: [&str; 12] = [
    "total",
    "count",
    "timed",
    "mean",
    "min",
    "p50",
    "p99",
    "max",
    "wait p50",
    "wait p99",
    "bytes",
    "bandwidth",
];

pub fn call_figures(entry: &HostEntry) -> Vec<String> {
    let total = marked(duration(entry.time.total_ns()), entry.estimated);
    let totals = [
        total,
        entry.time.count().to_string(),
        entry.errors.to_string(),
    ];
    totals
        .into_iter()
        .chain(statistics(&entry.time))
        .chain([bytes_or_dash(entry.bytes)])
        .collect()
}

fn statistics(time: &Distribution) -> [String; 5] {
    [
        time.mean_ns(),
        time.min_ns(),
        time.percentile_ns(50),
        time.percentile_ns(99),
        time.max_ns(),
    ]
    .map(or_dash)
}

pub fn command_figures(entry: &DeviceEntry) -> Vec<String> {
    let total = or_dash(entry.has_time().then_some(entry.total_ns));
    let mut cells = vec![
        marked(total, entry.estimated),
        entry.count.to_string(),
        entry.timed.to_string(),
    ];
    cells.extend(statistics(&entry.time));
    cells.extend([50, 99].map(|percent| or_dash(entry.wait.percentile_ns(percent))));
    cells.push(bytes_or_dash(entry.bytes));
    // No link to the host carries a terabyte a second, so such a command has only handed memory over.
    let stays_on_device = ["Copy", "Fill"]
        .iter()
        .any(|word| entry.name.contains(word));
    cells.push(match entry.bytes.checked_div(entry.total_ns) {
        Some(1000..) if !stays_on_device => "no copy".into(),
        _ => marked(bandwidth(entry.bytes, entry.total_ns), entry.estimated),
    });
    cells
}

/// Puts `~` before an estimate.
pub fn marked(figure: String, estimated: bool) -> String {
    if estimated && figure != "-" {
        format!("~{figure}")
    } else {
        figure
    }
}

fn bytes_or_dash(count: u64) -> String {
    if count == 0 { "-".into() } else { bytes(count) }
}

pub fn or_dash(ns: Option<u64>) -> String {
    ns.map_or_else(|| "-".into(), duration)
}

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

pub fn zone_table<'a>(zones: impl IntoIterator<Item = &'a ZoneEntry>) -> Table {
    let mut table = Table::new("Zones", &["device", "commands", "host", "count", "zone"]);
    for zone in zones {
        table.row([
            marked(duration(zone.device_ns), zone.estimated),
            zone.commands.to_string(),
            duration(zone.host_ns),
            zone.count.to_string(),
            zone.name.clone(),
        ]);
    }
    table
}

/// The closing tables: errors, objects never released, and commands that could not be timed.
pub fn problems(
    errors: &[ErrorEntry],
    unreleased: &BTreeMap<String, u64>,
    untimed: &BTreeMap<String, u64>,
) -> String {
    let mut failures = Table::new("Errors", &["count", "error"]);
    for entry in errors {
        failures.row([
            entry.count.to_string(),
            format!("{} from {}", entry.error, entry.function),
        ]);
    }
    let counts = |title, heading, counts: &BTreeMap<String, u64>| {
        let mut table = Table::new(title, &["count", heading]);
        counts
            .iter()
            .for_each(|(name, count)| table.row([&count.to_string(), name]));
        table
    };
    let unreleased = counts("Objects never released", "kind", unreleased);
    format!(
        "{failures}{unreleased}{}",
        counts("Commands that could not be timed", "cause", untimed)
    )
}

/// What a reader must know before trusting the figures, a line each.
pub fn caveats(
    Selection {
        sample,
        kernels,
        window,
        zone,
    }: Selection,
) -> impl Iterator<Item = String> {
    let sample = (sample > 1).then(|| {
        format!(
            "Sampled: one command in {sample} was timed. Counts are exact; ~ marks an estimate.\n"
        )
    });
    let kernels = kernels.as_deref().map(escape).map(|kernels| {
        format!("Only kernels that match {kernels} were timed; device times leave out the rest.\n")
    });
    let window = window.map(|window| {
        let length = window
            .for_ns
            .map_or("to the end".into(), |ns| format!("for {}", duration(ns)));
        format!(
            "Only calls made after {} count, {length}, with their commands.\n",
            duration(window.after_ns)
        )
    });
    let zone =
        zone.map(|zone| format!("Only calls made in zone {zone:?} count, with their commands.\n"));
    [sample, kernels, window, zone].into_iter().flatten()
}
