//! What a summary needs besides the tally.

use std::collections::BTreeMap;

use crate::activity::Activity;
use crate::catalog::Catalog;
use crate::evidence::{Key, Ledger};
use crate::objects::Peak;

pub struct Conclusions<'a> {
    pub catalog: &'a Catalog,
    pub activity: &'a Activity,
    pub peak: &'a Peak,
    pub object_evidence: Ledger,
    /// The counters' means while each kernel ran, by their names.
    pub kernel_counters: BTreeMap<Key, BTreeMap<String, u64>>,
    pub ended_ns: u64,
    pub has_time_axis: bool,
    pub times_everything: bool,
    pub has_lost_records: bool,
}
