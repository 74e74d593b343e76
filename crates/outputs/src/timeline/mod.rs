//! A timeline that Perfetto opens, in Chrome's JSON array format. The file can be read after any flush.

mod counters;
mod event;
mod process;
mod samples;
mod slices;

pub use counters::{Counter, Counters};
pub use process::Timeline;
pub use slices::Place;
