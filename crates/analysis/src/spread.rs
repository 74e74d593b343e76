//! How one figure is shared out over processes or devices.

use std::collections::BTreeMap;

/// Nanoseconds by holder.
#[derive(Clone, Default)]
pub struct Spread<K>(BTreeMap<K, u64>);

impl<K: Ord> Spread<K> {
    pub fn add(&mut self, holder: K, ns: u64) {
        let share = self.0.entry(holder).or_default();
        *share = share.saturating_add(ns);
    }

    pub fn of(&self, holder: &K) -> Option<u64> {
        self.0.get(holder).copied()
    }

    pub fn holders(&self) -> usize {
        self.0.len()
    }

    pub fn total(&self) -> u64 {
        crate::summary::sum(self.0.values().copied())
    }

    pub fn least(&self) -> u64 {
        self.0.values().copied().min().unwrap_or(0)
    }

    /// The largest share and its first holder.
    pub fn most(&self) -> Option<(&K, u64)> {
        self.0
            .iter()
            .rev()
            .map(|(holder, &ns)| (holder, ns))
            .max_by_key(|&(_, ns)| ns)
    }
}
