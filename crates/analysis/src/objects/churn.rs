//! `allocation-churn`: blocks that are made when one of their size has been released.

use record::Call;
use rustc_hash::FxHashMap;

use crate::evidence::{Evidence, Ledger, Place};
use crate::summary::Mistake;

const MAX_SIZES: usize = 4096;
/// Filling a block that is kept would still take time.
const COPIED_BYTES_PER_NS: u64 = 10;

/// By size: how many have been released and not made again, and how long the last release took.
#[derive(Clone, Debug, Default)]
pub struct Released(FxHashMap<u64, (u64, u64)>);

impl Released {
    pub fn add(&mut self, bytes: u64, release_ns: u64) {
        if self.0.len() >= MAX_SIZES {
            self.0.clear();
        }
        let (count, _) = self.0.get(&bytes).copied().unwrap_or_default();
        self.0.insert(bytes, (count + 1, release_ns));
    }

    pub fn make_again(&mut self, bytes: u64, call: &Call<'_>, ledger: &mut Ledger) {
        if let Some((count @ 1.., release_ns)) = self.0.get_mut(&bytes) {
            *count -= 1;
            let copy_ns = call.bytes / COPIED_BYTES_PER_NS;
            let create_ns = call.duration_ns().saturating_sub(copy_ns);
            let evidence = Evidence::one(create_ns.saturating_add(*release_ns), bytes);
            ledger.add(Mistake::AllocationChurn, Place::of(call), evidence);
        }
    }
}
