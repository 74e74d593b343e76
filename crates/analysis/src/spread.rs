//! How one figure is shared out over processes or devices.

use std::collections::BTreeMap;

use crate::summary::{add_count, sum};

/// Nanoseconds by holder.
#[derive(Default)]
pub struct Spread<K>(BTreeMap<K, u64>);

impl<K: Ord> Spread<K> {
    pub fn add(&mut self, holder: K, ns: u64) {
        add_count(&mut self.0, holder, ns);
    }

    pub fn of(&self, holder: &K) -> Option<u64> {
        self.0.get(holder).copied()
    }

    pub fn holders(&self) -> usize {
        self.0.len()
    }

    pub fn total(&self) -> u64 {
        sum(self.0.values().copied())
    }

    pub fn least(&self) -> u64 {
        self.0.values().copied().min().unwrap_or(0)
    }

    /// The largest share and its first holder.
    pub fn most(&self) -> Option<(&K, u64)> {
        let shares = self.0.iter().map(|(holder, &ns)| (holder, ns));
        shares.rev().max_by_key(|&(_, ns)| ns)
    }
}
