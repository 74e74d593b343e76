//! What `inspect` reports. It is the JSON of `docs/reference/inspection-format.md`, and the terminal and the page show it.

#![forbid(unsafe_code)]

mod counts;
mod finding;
mod kernel;
mod limit;
mod line;

use serde::Serialize;

pub use counts::{Counts, Distinct};
pub use finding::{Finding, Kind, Overrun};
pub use kernel::{Kernel, SourceFile};
pub use limit::{Bound, Limit, Peaks};
pub use line::{Line, Location, Requests};

#[derive(Debug, Serialize)]
pub struct Report {
    version: u32,
    pub kernels: Vec<Kernel>,
}

impl Report {
    pub fn new(kernels: Vec<Kernel>) -> Self {
        Self {
            version: 1,
            kernels,
        }
    }
}
