//! Figures as a table shows them.

use analysis::Distribution;
use analysis::units::{bytes, duration};

/// Puts `~` before an estimate.
pub fn marked(figure: String, estimated: bool) -> String {
    if estimated && figure != "-" {
        format!("~{figure}")
    } else {
        figure
    }
}

pub fn bytes_or_dash(count: u64) -> String {
    if count == 0 { "-".into() } else { bytes(count) }
}

pub fn or_dash(ns: Option<u64>) -> String {
    ns.map_or_else(|| "-".into(), duration)
}

/// The headings of [`spread`].
pub const SPREAD: [&str; 4] = ["min", "p50", "p99", "max"];

pub fn spread(time: &Distribution) -> [String; 4] {
    [
        time.min_ns(),
        time.percentile_ns(50),
        time.percentile_ns(99),
        time.max_ns(),
    ]
    .map(or_dash)
}

/// The name of the row that sums up the rest.
pub fn more(count: usize) -> String {
    format!("{count} more (see --all)")
}
