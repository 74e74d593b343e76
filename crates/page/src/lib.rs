//! Summaries and comparisons as web pages. Each is one file, which loads nothing.
//!
//! Everything is drawn here, so a page reads without its script, which only sorts and zooms.

#![forbid(unsafe_code)]

mod breakdown;
mod charts;
mod commands;
mod comparison;
mod document;
mod findings;
mod flame;
mod host;
mod ranks;
mod run;
mod source;
mod table;

pub use comparison::comparison;
pub use run::{merged, summary};
