//! Records in, figures out. The same code serves a running program and a recording.
//!
//! Each thread's records go to a [`ThreadAnalysis`]. What only adds up goes into its [`Tally`]. What
//! depends on the order of all threads' records goes to their [`Analysis`], which concludes into a
//! tally too. A tally gives a [`Summary`], and [`Merged`] adds up summaries.

#![forbid(unsafe_code)]

mod activity;
mod bins;
pub mod comparison;
mod distribution;
mod evidence;
mod excerpt;
mod merged;
mod objects;
mod process;
mod spread;
pub mod summary;
mod tally;
pub mod units;

pub use distribution::Distribution;
pub use excerpt::{Excerpt, ThreadExcerpt};
pub use merged::{Merged, ProcessIndex};
pub use process::{Analysis, Scope, ThreadAnalysis};
pub use spread::Spread;
pub use summary::Summary;
pub use tally::Tally;
