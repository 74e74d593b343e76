//! Records in, figures out.
//!
//! An [`Analysis`] takes one process's records and gives a [`Summary`]. An [`Excerpt`] does the same for a
//! stretch of a process that goes on, and [`Merged`] adds up summaries.

#![forbid(unsafe_code)]

mod activity;
mod analysis;
mod bins;
mod catalog;
pub mod cells;
pub mod comparison;
mod distribution;
mod evidence;
mod excerpt;
mod in_flight;
mod limits;
mod merged;
mod missed;
mod model;
mod questions;
mod slow_zones;
mod stretches;
pub mod summary;
mod tally;
pub mod units;
pub mod wrapper;

use std::hash::BuildHasherDefault;

use rustc_hash::FxHasher;

pub use activity::Scope;
pub use analysis::Analysis;
pub use distribution::Distribution;
pub use excerpt::Excerpt;
pub use merged::Merged;

pub use summary::{MAX_JSON_BYTES, Summary};

/// A map that is cheap to clone, since each excerpt begins with all that the program holds.
type SharedMap<K, V> = rpds::HashTrieMap<K, V, archery::RcK, BuildHasherDefault<FxHasher>>;

/// `value` × `times` ÷ `over`, without overflow. Zero if `over` is.
fn scaled(value: impl Into<u128>, times: u64, over: u64) -> u64 {
    let product = value.into().saturating_mul(times.into());
    let scaled = product.checked_div(over.into()).unwrap_or(0);
    scaled.try_into().unwrap_or(u64::MAX)
}

/// The state that is kept for a stream, which is made at its first record.
fn of_stream<T: Default>(all: &mut Vec<T>, stream: usize) -> &mut T {
    if all.len() <= stream {
        all.resize_with(stream + 1, T::default);
    }
    &mut all[stream]
}
