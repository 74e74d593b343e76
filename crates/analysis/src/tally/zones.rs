//! The figures of the program's own zones.

use std::collections::BTreeMap;

use record::Nesting;
use rustc_hash::FxHashMap;

use crate::evidence::Key;
use crate::summary::{ZoneEntry, add_counts, sum};

/// By the id of the nesting. What lies in an inner zone is added to the outer ones only at the end.
#[derive(Debug, Default)]
pub struct Zones(FxHashMap<u32, Level>);

#[derive(Clone, Debug, Default)]
pub struct Level {
    pub own: ZoneEntry,
    outer: u32,
    /// How many commands a sample has left out, by the key of their device and name.
    left_out: BTreeMap<Key, u64>,
}

impl Zones {
    #[inline]
    pub fn level(&mut self, nesting: &Nesting) -> &mut Level {
        if !self.0.contains_key(&nesting.id) {
            self.add(nesting);
        }
        self.0.entry(nesting.id).or_default()
    }

    /// With the key of one that was left out.
    pub fn add_command(&mut self, nesting: &Nesting, left_out: Option<Key>) {
        let level = self.level(nesting);
        level.own.commands += 1;
        add_counts(&mut level.left_out, left_out.map(|key| (key, 1)));
    }

    fn add(&mut self, nesting: &Nesting) {
        for level in nesting.levels() {
            self.0.entry(level.id).or_insert_with(|| Level {
                own: ZoneEntry {
                    name: level.name.to_string(),
                    ..ZoneEntry::default()
                },
                outer: Nesting::id_of(level.outer.as_deref()),
                ..Level::default()
            });
        }
    }

    /// `estimate` gives the time of so many commands of a key that were left out.
    pub fn entries(&self, estimate: impl Fn(Key, u64) -> u64) -> Vec<ZoneEntry> {
        let mut by_name = BTreeMap::<&str, ZoneEntry>::new();
        for level in self.0.values() {
            let left_out_ns = sum(level
                .left_out
                .iter()
                .map(|(&key, &count)| estimate(key, count)));
            let mut figures = ZoneEntry {
                device_ns: sum([level.own.device_ns, left_out_ns]),
                estimated: !level.left_out.is_empty(),
                ..level.own.clone()
            };
            let mut names = Vec::new();
            let outwards = std::iter::successors(Some(level), |level| self.0.get(&level.outer));
            for name in outwards
                .take(Nesting::MAX_DEPTH + 1)
                .map(|level| level.own.name.as_str())
            {
                if !names.contains(&name) {
                    let new = || ZoneEntry {
                        name: name.into(),
                        ..ZoneEntry::default()
                    };
                    by_name.entry(name).or_insert_with(new).merge(&figures);
                    names.push(name);
                }
                (figures.count, figures.host_ns) = (0, 0);
            }
        }
        by_name.into_values().collect()
    }
}
