//! The figures of the program's own zones.

use indexmap::IndexMap;
use itertools::Itertools;
use record::{Nesting, Zone};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::evidence::Key;
use crate::limits;
use crate::summary::{ZoneEntry, sum};

#[derive(Debug, Default)]
pub struct Zones {
    entries: IndexMap<String, ZoneEntry, FxBuildHasher>,
    name_bytes: usize,
    /// The last nesting's id, and the index of each different name in it.
    last: (u32, Vec<usize>),
    /// How many commands a sample has left out. Their time is estimated at the end.
    left_out: FxHashMap<(usize, Key), u64>,
}

impl Zones {
    pub fn add_zone(&mut self, zone: &Zone<'_>) {
        let index = self.index_of(&zone.nesting.name);
        let host_ns = zone.ended.since(zone.began).saturating_sub(zone.shared_ns);
        let entry = &mut self.entries[index];
        (entry.count, entry.host_ns) = (entry.count + 1, sum([entry.host_ns, host_ns]));
        entry.time.record(zone.ended.since(zone.began));
    }

    /// They count for each zone around them.
    pub fn add_commands(&mut self, nesting: Option<&Nesting>, commands: u64, device_ns: u64) {
        self.enter(nesting);
        for &index in &self.last.1 {
            let entry = &mut self.entries[index];
            entry.commands += commands;
            entry.device_ns = sum([entry.device_ns, device_ns]);
        }
    }

    /// Beyond the limit, the estimate so far must do.
    pub fn add_left_out(&mut self, nesting: Option<&Nesting>, key: Key, mean_ns: impl Fn() -> u64) {
        self.enter(nesting);
        for &index in &self.last.1 {
            let entry = &mut self.entries[index];
            entry.estimated = true;
            if self.left_out.len() < limits::USES || self.left_out.contains_key(&(index, key)) {
                *self.left_out.entry((index, key)).or_default() += 1;
            } else {
                entry.device_ns = sum([entry.device_ns, mean_ns()]);
            }
        }
    }

    /// `estimate` gives the time of so many commands of a key that were left out.
    pub fn entries(&self, estimate: impl Fn(Key, u64) -> u64) -> Vec<ZoneEntry> {
        let mut entries = Vec::from_iter(self.entries.values().cloned());
        for (&(index, key), &count) in &self.left_out {
            entries[index].device_ns = sum([entries[index].device_ns, estimate(key, count)]);
        }
        entries
    }

    fn enter(&mut self, nesting: Option<&Nesting>) {
        if self.last.0 != Nesting::id_of(nesting) {
            let levels = nesting.into_iter().flat_map(Nesting::levels);
            let levels = levels.take(Nesting::MAX_DEPTH + 1);
            let indices = levels.map(|its| self.index_of(&its.name));
            self.last = (Nesting::id_of(nesting), indices.sorted().dedup().collect());
        }
    }

    fn index_of(&mut self, name: &str) -> usize {
        if let Some(index) = self.entries.get_index_of(name) {
            return index;
        }
        let has_room = self.entries.len() < limits::ZONES && self.name_bytes < limits::TEXT_BYTES;
        let name = if has_room { name } else { ZoneEntry::OTHERS };
        self.name_bytes += name.len();
        let entry = self.entries.entry(name.into());
        let index = entry.index();
        entry.or_default().name = name.into();
        index
    }
}
