//! Records in, figures out. The same code serves a running program and a recording.
//!
//! A [`Tally`] folds one process's records and gives its [`Summary`]. [`Merged`] adds up summaries.

#![forbid(unsafe_code)]

mod distribution;
mod merged;
mod spread;
pub mod summary;
mod tally;
mod zones;

pub use distribution::Distribution;
pub use merged::{Merged, ProcessIndex};
pub use spread::Spread;
pub use summary::Summary;
pub use tally::Tally;
