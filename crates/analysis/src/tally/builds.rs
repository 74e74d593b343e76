//! The table of builds.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Conclusions, Tally};
use crate::summary::{BuildEntry, sum};

const MAX_KERNELS: usize = 16;

impl Tally {
    /// By program, how long the devices idled for its kernels' first launches.
    pub(super) fn first_launches(&self, all: &Conclusions<'_>) -> FxHashMap<u64, u64> {
        let mut by_program = FxHashMap::default();
        for (key, row) in self.commands.all.iter().filter(|(_, row)| row.program != 0) {
            let ns = by_program.entry(row.program).or_default();
            *ns = sum([
                *ns,
                all.activity.first_delays.get(key).copied().unwrap_or(0),
            ]);
        }
        by_program
    }

    pub(super) fn builds(&self, all: &Conclusions<'_>) -> Vec<BuildEntry> {
        let rows = self.commands.all.values().filter(|row| row.program != 0);
        let rows = rows.sorted_by_key(|row| (Reverse(row.entry.time.total_ns()), &row.entry.name));
        let (by_program, mut first_launches) = (
            rows.into_group_map_by(|row| row.program),
            self.first_launches(all),
        );
        BuildEntry::added_up(all.questions.builds.all.iter().map(|build| {
            let names = by_program
                .get(&build.program)
                .into_iter()
                .flatten()
                .map(|row| row.entry.shown());
            BuildEntry {
                id: if build.program == 0 {
                    String::new()
                } else {
                    format!("{:016x}", build.program)
                },
                location: self.locate(build.place, &all.catalog.stacks),
                kernels: names.unique().take(MAX_KERNELS).map(String::from).collect(),
                options: build.options.clone(),
                is_compiled: build.is_compiled,
                count: 1,
                total_ns: build.ns,
                first_launches_ns: first_launches.remove(&build.program).unwrap_or(0),
            }
        }))
    }
}
