//! The figures in the tables that the terminal and the page both show.
//!
//! A function that takes several entries gives their sums, for a row that stands for them all.

use itertools::chain;
use record::CommandKind;

use crate::summary::{
    Blocks, BuildEntry, HostEntry, Limited, Overview, OwnCode, OwnTime, Row, Site, Summary,
    Variant, ZoneEntry, sum, total,
};
use crate::units::{bytes, duration, share};

#[derive(Clone, Debug)]
pub struct Cell {
    pub text: String,
    /// To sort by.
    pub value: f64,
    /// The part and the whole, if it is a share.
    pub share: Option<(u64, u64)>,
}

impl Cell {
    pub fn new(text: impl Into<String>, value: f64) -> Self {
        let (text, share) = (text.into(), None);
        Self { text, value, share }
    }

    pub fn dash() -> Self {
        Self::new("-", -1.0)
    }

    pub fn count(count: u64) -> Self {
        Self::new(count.to_string(), count as f64)
    }

    pub fn time(ns: impl Into<Option<u64>>) -> Self {
        ns.into()
            .map_or_else(Self::dash, |ns| Self::new(duration(ns), ns as f64))
    }

    pub fn bytes(count: u64) -> Self {
        match count {
            0 => Self::dash(),
            _ => Self::new(bytes(count), count as f64),
        }
    }

    pub fn share(part: u64, whole: u64) -> Self {
        Self {
            share: Some((part, whole)),
            ..Self::new(share(part, whole), part as f64)
        }
    }

    /// Puts `~` before an estimate.
    pub fn marked(mut self, is_estimate: bool) -> Self {
        if is_estimate && self.text != "-" {
            self.text.insert(0, '~');
        }
        self
    }
}

/// Each figure's name, its value if it was measured, and whether that is an estimate.
pub fn overview(its: &Overview, times_transfers: bool) -> [(&'static str, Option<u64>, bool); 5] {
    let transfer_ns = times_transfers.then_some(its.transfer_ns);
    [
        ("wall", Some(its.wall_ns), false),
        ("device busy", Some(its.device_busy_ns), its.estimated),
        ("host waiting", Some(its.host_waiting_ns), false),
        ("building programs", Some(its.building_ns), false),
        ("transfers", transfer_ns, its.estimated),
    ]
}

/// Those of [`overview`] that were measured. Of several processes, they are the slowest one's.
pub fn known_overview(summary: &Summary) -> impl Iterator<Item = (&'static str, String)> {
    let figures = summary
        .slowest
        .as_ref()
        .map_or(&summary.overview, |its| &its.overview);
    let all = overview(figures, summary.kernels.is_none()).into_iter();
    all.filter_map(|(name, ns, is_estimate)| Some((name, Cell::time(ns?).marked(is_estimate).text)))
}

pub const KERNELS: [&str; 6] = ["total", "of busy", "count", "first", "then mean", "p99"];
pub const OTHER_COMMANDS: [&str; 6] = ["total", "of busy", "count", "mean", "bytes", "bandwidth"];

/// The first three under [`KERNELS`] or [`OTHER_COMMANDS`].
pub fn command_totals(rows: &[Row<'_>], whole_ns: u64) -> [Cell; 3] {
    let totals = rows.iter().filter_map(|row| row.total_ns);
    let total_ns = totals.reduce(u64::saturating_add);
    let share = total_ns.map_or_else(Cell::dash, |ns| Cell::share(ns, whole_ns));
    let is_estimate = rows.iter().any(|row| row.entry.estimated);
    [
        Cell::time(total_ns).marked(is_estimate),
        share.marked(is_estimate),
        Cell::count(sum(rows.iter().map(|row| row.count))),
    ]
}

/// All under [`KERNELS`] or [`OTHER_COMMANDS`], by its kind.
pub fn command(row: &Row<'_>, whole_ns: u64) -> impl Iterator<Item = Cell> + use<> {
    let entry = row.entry;
    let sampled = |ns| Cell::time(ns).marked(entry.estimated);
    let details = if entry.kind == CommandKind::Kernel {
        let variants = row
            .variant
            .map_or(&entry.variants[..], std::slice::from_ref);
        let mean = |of: fn(&Variant) -> Option<(u64, u64)>| {
            let parts = || variants.iter().filter_map(of);
            sum(parts().map(|its| its.0)).checked_div(sum(parts().map(|its| its.1)))
        };
        let steady_ns = mean(|its| {
            let count = its.count.saturating_sub(its.first.count).max(1);
            Some((its.steady_mean_ns?.saturating_mul(count), count))
        });
        [
            Cell::time(mean(|its| Some((its.first.device_ns, its.first.count)))),
            sampled(if variants.is_empty() {
                entry.mean_ns()
            } else {
                steady_ns
            }),
            sampled(row.time.percentile_ns(99)),
        ]
    } else {
        let speed = entry.bytes as f64 / entry.total_ns.max(1) as f64;
        [
            sampled(entry.mean_ns()),
            Cell::bytes(entry.bytes),
            Cell::new(entry.bandwidth(), speed).marked(entry.estimated),
        ]
    };
    chain!(command_totals(std::slice::from_ref(row), whole_ns), details)
}

pub const ZONES: [&str; 7] = [
    "device", "commands", "host", "count", "median", "p99", "slowest",
];

pub fn zones(zones: &[ZoneEntry]) -> [Cell; 7] {
    let all = total(zones, ZoneEntry::merge);
    // The summaries of an earlier release have no times.
    let spread = |ns: Option<u64>| Cell::time(ns.filter(|_| all.time.count() == all.count));
    let device_ns = (all.device_ns > 0 || all.commands == 0).then_some(all.device_ns);
    [
        Cell::time(device_ns).marked(all.estimated),
        Cell::count(all.commands),
        Cell::time(all.host_ns),
        Cell::count(all.count),
        spread(all.time.percentile_ns(50)),
        spread(all.time.percentile_ns(99)),
        spread(all.time.max_ns()),
    ]
}

pub const CALLS: [&str; 4] = ["total", "of run", "count", "mean"];

pub fn calls(calls: &HostEntry, wall_ns: u64) -> [Cell; 4] {
    [
        Cell::time(calls.time.total_ns()).marked(calls.estimated),
        Cell::share(calls.time.total_ns(), wall_ns).marked(calls.estimated),
        Cell::count(calls.time.count()),
        Cell::time(calls.time.mean_ns()),
    ]
}

pub const BUILDS: [&str; 4] = ["total", "of run", "count", "first launches"];

pub fn builds(builds: &[BuildEntry], wall_ns: u64) -> [Cell; 4] {
    let all = total(builds, BuildEntry::merge);
    [
        Cell::time(all.total_ns),
        Cell::share(all.total_ns, wall_ns),
        Cell::count(all.count),
        Cell::time(Some(all.first_launches_ns).filter(|&ns| ns > 0)),
    ]
}

pub const SITES: [&str; 3] = ["device", "host", "count"];

pub fn sites(sites: &[Site]) -> [Cell; 3] {
    let costs = total(sites, Site::merge).costs;
    [
        Cell::time(Some(costs.device_ns).filter(|&ns| ns > 0)),
        Cell::time(costs.host_ns),
        Cell::count(costs.count),
    ]
}

pub const BLOCKS: [&str; 4] = ["total", "of peak", "blocks", "each"];

pub fn blocks(all: &[Blocks], peak_bytes: u64) -> [Cell; 4] {
    let bytes = sum(all.iter().map(|its| its.bytes.saturating_mul(its.count)));
    let count = sum(all.iter().map(|its| its.count));
    [
        Cell::bytes(bytes),
        Cell::share(bytes, peak_bytes),
        Cell::count(count),
        Cell::bytes(bytes / count.max(1)),
    ]
}

/// A title, the heading of the names, and the count of each name.
pub type Counts = (&'static str, &'static str, Vec<(String, u64)>);

pub fn counts(summary: &Summary) -> [Counts; 3] {
    let errors = summary.errors.iter();
    let errors = errors.map(|its| (format!("{} from {}", its.error, its.function), its.count));
    let [unreleased, untimed] =
        [&summary.unreleased, &summary.untimed].map(|its| Vec::from_iter(its.clone()));
    let objects = match summary.complete {
        true => "Objects never released",
        false => "Objects alive at the last record",
    };
    [
        ("Errors", "error", errors.collect()),
        (objects, "kind", unreleased),
        ("Commands that could not be timed", "cause", untimed),
    ]
}

pub const OWN_CODE: [&str; 2] = ["running", "blocked"];

pub fn own_code(entries: &[OwnCode]) -> [Cell; 2] {
    let all = total(entries.iter().map(|its| &its.time), OwnTime::merge);
    [all.running_ns, all.blocked_ns].map(|ns| Cell::time((ns > 0).then_some(ns)))
}
