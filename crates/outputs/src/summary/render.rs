//! The summary as text, and the pieces that a merged report shares with it.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use super::{DeviceEntry, ErrorEntry, Overview, Summary};
use crate::text::{Table, bandwidth, bytes, duration};
use crate::{Distribution, escape};

const TRANSFERS: &str = "transfers";

/// The headings of [`statistics`].
pub const STATISTICS: [&str; 5] = ["mean", "min", "p50", "p99", "max"];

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

/// The cells under [`STATISTICS`].
pub fn statistics(time: &Distribution) -> [String; 5] {
    [
        time.mean_ns(),
        time.min_ns(),
        time.percentile_ns(50),
        time.percentile_ns(99),
        time.max_ns(),
    ]
    .map(or_dash)
}

/// The cells under [`COMMAND_FIGURES`].
pub fn command_figures(entry: &DeviceEntry) -> Vec<String> {
    let total = or_dash(entry.has_time().then_some(entry.total_ns));
    let mut cells = vec![
        marked(total, entry.estimated),
        entry.count.to_string(),
        entry.timed.to_string(),
    ];
    cells.extend(statistics(&entry.time));
    cells.extend([50, 99].map(|percent| or_dash(entry.wait.percentile_ns(percent))));
    cells.push(if entry.bytes == 0 {
        "-".into()
    } else {
        bytes(entry.bytes)
    });
    cells.push(marked(
        bandwidth(entry.bytes, entry.total_ns),
        entry.estimated,
    ));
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

fn or_dash(ns: Option<u64>) -> String {
    ns.map_or_else(|| "-".into(), duration)
}

impl Overview {
    /// Each figure's name, its value, and whether that is an estimate.
    pub fn figures(&self) -> [(&'static str, u64, bool); 5] {
        [
            ("wall", self.wall_ns, false),
            ("device busy", self.device_busy_ns, self.estimated),
            ("host waiting", self.host_waiting_ns, false),
            ("building programs", self.building_ns, false),
            (TRANSFERS, self.transfer_ns, self.estimated),
        ]
    }
}

/// `12.5%`.
pub fn share(part: u64, whole: u64) -> String {
    if whole == 0 {
        "-".into()
    } else {
        format!("{:.1}%", part as f64 * 100.0 / whole as f64)
    }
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

impl Summary {
    /// What a reader must know before trusting the figures, a sentence each.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::new();
        if self.sample > 1 {
            caveats.push(format!(
                "Sampled: one command in {} was timed. Counts are exact; ~ marks an estimate.",
                self.sample
            ));
        }
        if let Some(kernels) = &self.kernels {
            caveats.push(format!(
                "Only kernels that match {} were timed; device times leave out the rest.",
                escape(kernels)
            ));
        }
        caveats
    }
}

impl Display for Summary {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "tracy-opencl: summary of {}", self.process)?;
        if !self.complete {
            writeln!(
                out,
                "This summary is incomplete: the process ended abruptly, and its last moments are missing."
            )?;
        }
        self.caveats()
            .iter()
            .try_for_each(|caveat| writeln!(out, "{caveat}"))?;

        let mut overview = Table::new("Where the time went", &["time", "of wall", "what"]);
        for (name, ns, estimated) in self.overview.figures() {
            // `--kernels` times no transfer.
            let [time, share] = if name == TRANSFERS && self.kernels.is_some() {
                ["-".into(), "-".into()]
            } else {
                [duration(ns), share(ns, self.overview.wall_ns)]
            };
            overview.row([
                marked(time, estimated),
                marked(share, estimated),
                name.into(),
            ]);
        }
        overview.fmt(out)?;

        let mut devices = BTreeMap::new();
        for entry in &self.device {
            let table = devices
                .entry((&entry.device, entry.sub_device))
                .or_insert_with(|| {
                    Table::new(
                        &format!("Device commands on {}", entry.place()),
                        &[&COMMAND_FIGURES[..], &["command"]].concat(),
                    )
                });
            table.row(command_figures(entry).iter().chain([&entry.name]));
        }
        devices.values().try_for_each(|table| table.fmt(out))?;
        if devices.is_empty() {
            writeln!(out, "\nNo device commands were enqueued.")?;
        }

        let mut calls = Table::new(
            "Host calls",
            &[
                &["total", "count", "errors"][..],
                &STATISTICS,
                &["function"],
            ]
            .concat(),
        );
        for entry in &self.host {
            let totals = [
                marked(duration(entry.time.total_ns()), entry.estimated),
                entry.time.count().to_string(),
                entry.errors.to_string(),
            ];
            calls.row(
                totals
                    .iter()
                    .chain(&statistics(&entry.time))
                    .chain([&entry.name]),
            );
        }
        write!(
            out,
            "{calls}{}",
            problems(&self.errors, &self.unreleased, &self.untimed)
        )
    }
}
