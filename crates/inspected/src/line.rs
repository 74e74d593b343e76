//! One line of a kernel's source, with its figures.

use std::fmt;

use analysis::cells::Cell;
use analysis::units::amount;
use serde::Serialize;

use crate::counts::Counts;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Location {
    /// The included file. `None` for the source that the program gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub line: u32,
    /// The line's text, with one space between its words.
    pub source: String,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.file {
            Some(file) => write!(out, "{file}:{}", self.line),
            None => write!(out, "line {}", self.line),
        }
    }
}

/// What one request of a warp takes on average, and the least that its bytes could take.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Requests {
    pub mean: f64,
    pub fewest: f64,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Line {
    #[serde(flatten)]
    pub location: Location,
    /// Of its part that runs most often.
    pub executions: u64,
    #[serde(flatten)]
    pub counts: Counts,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sectors_per_request: Option<Requests>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bank_passes_per_request: Option<Requests>,
    /// Its share of a GPU's work for the kernel, by a rough model. It only orders the lines.
    pub weight: f64,
}

impl Line {
    pub const HEADINGS: [&str; 6] = [
        "executions",
        "flops",
        "global",
        "local",
        "sectors",
        "passes",
    ];
    pub const LEGEND: &str = "Global and local are the bytes read and written. Sectors are the 32-byte pieces of global memory \
        that one request of a warp takes, and passes its turns at the banks of local memory, each with the fewest possible.";

    /// Those under [`HEADINGS`](Self::HEADINGS).
    pub fn cells(&self) -> [Cell; 6] {
        let cell = |count: u64, text: fn(u64) -> String| match count {
            0 => Cell::dash(),
            _ => Cell::new(text(count), count as f64),
        };
        let requests = |requests: Option<Requests>| {
            let text =
                |its: Requests| format!("{:.1}/{:.1}", its.mean, its.fewest).replace(".0", "");
            requests.map_or_else(Cell::dash, |its| Cell::new(text(its), its.mean))
        };
        [
            Cell::new(amount(self.executions), self.executions as f64),
            cell(self.counts.flops, amount),
            cell(self.counts.global_bytes(), analysis::units::bytes),
            cell(self.counts.local_bytes(), analysis::units::bytes),
            requests(self.sectors_per_request),
            requests(self.bank_passes_per_request),
        ]
    }
}
