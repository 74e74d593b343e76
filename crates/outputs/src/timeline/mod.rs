//! A timeline that Perfetto opens, in Chrome's JSON array format.
//!
//! Each thread formats events into a buffer of its own. Buffers may be flushed in any order, and the
//! file can be read after any of them.

mod counters;
mod event;
mod file;
mod thread;

pub use file::{Place, Timeline};
pub use thread::ThreadTimeline;
