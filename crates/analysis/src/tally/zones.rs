//! The figures of the program's own zones.

use std::sync::Arc;

use record::{Nesting, Zone};
use rustc_hash::FxHashMap;

use crate::evidence::Key;
use crate::limits;
use crate::summary::{Limited, ZoneEntry, sum};

#[derive(Debug, Default)]
pub struct Zones {
    entries: Vec<ZoneEntry>,
    indices: FxHashMap<Arc<str>, usize>,
    name_bytes: usize,
    /// The last nesting's id, and the index of each different name in it.
    last: (u32, Vec<usize>),
    /// How many commands a sample has left out. Their time is estimated at the end.
    left_out: FxHashMap<(usize, Key), u64>,
}

impl Zones {
    pub fn add_zone(&mut self, zone: &Zone<'_>) {
        let index = self.index_of(&zone.nesting.name);
        self.entries[index].merge(&ZoneEntry {
            count: 1,
            host_ns: zone.ended.since(zone.began).saturating_sub(zone.shared_ns),
            ..ZoneEntry::default()
        });
    }

    /// They count for each zone around them.
    pub fn add_commands(&mut self, nesting: &Nesting, commands: u64, device_ns: u64) {
        self.enter(nesting);
        for &index in &self.last.1 {
            let entry = &mut self.entries[index];
            entry.commands += commands;
            entry.device_ns = sum([entry.device_ns, device_ns]);
        }
    }

    /// Beyond the limit, the estimate so far must do.
    pub fn add_left_out(&mut self, nesting: &Nesting, key: Key, mean_ns: impl Fn() -> u64) {
        self.add_commands(nesting, 1, 0);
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
        let mut entries = self.entries.clone();
        for (&(index, key), &count) in &self.left_out {
            entries[index].device_ns = sum([entries[index].device_ns, estimate(key, count)]);
        }
        entries
    }

    fn enter(&mut self, nesting: &Nesting) {
        if self.last.0 != nesting.id {
            let levels = nesting.levels().take(Nesting::MAX_DEPTH + 1);
            let mut indices = Vec::from_iter(levels.map(|level| self.index_of(&level.name)));
            indices.sort_unstable();
            indices.dedup();
            self.last = (nesting.id, indices);
        }
    }

    fn index_of(&mut self, name: &Arc<str>) -> usize {
        if let Some(&index) = self.indices.get(name) {
            return index;
        }
        let has_room = self.entries.len() < limits::ZONES && self.name_bytes < limits::TEXT_BYTES;
        let name = match has_room {
            true => name.clone(),
            false => ZoneEntry::OTHERS.into(),
        };
        *self.indices.entry(name).or_insert_with_key(|name| {
            self.name_bytes += name.len();
            self.entries.push(ZoneEntry {
                name: name.to_string(),
                ..ZoneEntry::default()
            });
            self.entries.len() - 1
        })
    }
}
