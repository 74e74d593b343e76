//! Summaries, comparisons and inspected kernels as web pages. Each is one file, which loads nothing.
//!
//! Everything is drawn here, so a page reads without its scripts, which only sort, zoom and read out.

#![forbid(unsafe_code)]

mod breakdown;
mod builds;
mod chart;
mod commands;
mod comparison;
mod document;
mod findings;
mod flame;
mod histogram;
mod host;
mod inspection;
mod listing;
mod over_time;
mod own_code;
mod ranks;
mod roofline;
mod run;
mod source;
mod table;

pub use comparison::comparison;
pub use inspection::inspection;
pub use run::{merged, summary};
