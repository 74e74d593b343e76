//! What the order of all threads' records comes to, so far.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::evidence::{Charge, Evidence, Place};
use crate::summary::{Breakdown, MetricEntry, Series};

/// Unlike the rest of a tally it does not add up: a later one takes its place.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Conclusions {
    /// For a process that has not ended, its last moment that is known.
    pub known_until_ns: Option<u64>,
    pub has_time_axis: bool,
    /// By id.
    pub devices: BTreeMap<u32, Breakdown>,
    /// `None` if commands were left out on purpose.
    pub unused_device: Option<Breakdown>,
    pub evidence: Vec<(Charge, Evidence)>,
    /// How much of what was taken for the program's own time was something else.
    pub corrected_ns: u64,
    pub peak_bytes: u64,
    /// Their place, size and number.
    pub peak_blocks: Vec<(Place, u64, u64)>,
    pub memory_over_time: Series,
    pub metrics: Vec<MetricEntry>,
    /// These are by the key of the kernel.
    pub first_delays: FxHashMap<u64, u64>,
    pub counters: BTreeMap<u64, BTreeMap<String, u64>>,
}
