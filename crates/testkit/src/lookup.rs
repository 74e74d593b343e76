//! Questions that tests ask of a trace.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use crate::{CpuZone, GpuRow, GpuZone, Rule, Thread, Trace, tree};

const PROBLEMS_SHOWN: usize = 20;

impl GpuRow {
    /// Its zones as text, such as `outer(a b) k*1000 marker:d untimed:e open:f`.
    ///
    /// Children are in brackets, and `*n` stands for `n` equal neighbours.
    pub fn tree(&self) -> String {
        tree::render(&self.zones)
    }

    /// Its zones at every depth, parents first.
    pub fn all_zones(&self) -> impl Iterator<Item = &GpuZone> {
        tree::walk(&self.zones)
    }
}

impl Thread {
    /// Its CPU zones as text, in the form of [`GpuRow::tree`].
    pub fn tree(&self) -> String {
        tree::render(&self.zones)
    }

    /// Its CPU zones at every depth, parents first.
    pub fn all_zones(&self) -> impl Iterator<Item = &CpuZone> {
        tree::walk(&self.zones)
    }
}

impl Trace {
    /// One `name: tree` line for each row. See [`GpuRow::tree`].
    pub fn tree(&self) -> String {
        let lines = self
            .rows
            .iter()
            .map(|row| format!("{}: {}", row.name, row.tree()));
        lines.collect::<Vec<_>>().join("\n")
    }

    pub fn row_names(&self) -> Vec<&str> {
        self.rows.iter().map(|row| row.name.as_str()).collect()
    }

    /// The row of that name. Panics unless there is exactly one.
    #[track_caller]
    pub fn row(&self, name: &str) -> &GpuRow {
        let rows = self.rows.iter().filter(|row| row.name == name);
        self.one(rows, &format!("row {name:?}"))
    }

    /// The trace's row. Panics unless there is exactly one.
    #[track_caller]
    pub fn only_row(&self) -> &GpuRow {
        self.one(self.rows.iter(), "row")
    }

    /// Every device zone of every row, markers included.
    pub fn all_zones(&self) -> impl Iterator<Item = &GpuZone> {
        self.rows.iter().flat_map(GpuRow::all_zones)
    }

    /// The device zones of that name that have a length, row by row.
    pub fn zones(&self, name: &str) -> Vec<&GpuZone> {
        let counts = |zone: &&GpuZone| zone.name == name && zone.is_timed() && !zone.is_marker();
        self.all_zones().filter(counts).collect()
    }

    /// The device zone of that name that has a length. Panics unless there is exactly one.
    #[track_caller]
    pub fn zone(&self, name: &str) -> &GpuZone {
        self.one(self.zones(name).into_iter(), &format!("zone {name:?}"))
    }

    /// How many device zones of that name have a length.
    pub fn count(&self, name: &str) -> u64 {
        self.totals.get(name).map_or(0, |total| total.count)
    }

    /// How many device zones of that name have zero length.
    pub fn markers(&self, name: &str) -> u64 {
        self.totals.get(name).map_or(0, |total| total.markers)
    }

    /// How many device zones of any name have a length.
    pub fn total_count(&self) -> u64 {
        self.totals.values().map(|total| total.count).sum()
    }

    /// The CPU zones of that name, thread by thread.
    pub fn cpu_zones(&self, name: &str) -> Vec<&CpuZone> {
        let zones = self.threads.iter().flat_map(Thread::all_zones);
        zones.filter(|zone| zone.name == name).collect()
    }

    /// The CPU zone of that name. Panics unless there is exactly one.
    #[track_caller]
    pub fn cpu_zone(&self, name: &str) -> &CpuZone {
        self.one(
            self.cpu_zones(name).into_iter(),
            &format!("CPU zone {name:?}"),
        )
    }

    /// The thread with that id. Panics if it sent nothing.
    #[track_caller]
    pub fn thread(&self, id: u32) -> &Thread {
        let threads = self.threads.iter().filter(|thread| thread.id == id);
        self.one(threads, &format!("thread {id}"))
    }

    pub fn message_texts(&self) -> Vec<&str> {
        self.messages
            .iter()
            .map(|message| message.text.as_str())
            .collect()
    }

    /// The rules that were broken, each once, in the order of their declaration.
    pub fn broken_rules(&self) -> Vec<Rule> {
        let rules = self.violations.iter().map(|violation| violation.rule);
        rules.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Fails if a rule was broken. Unfinished zones pass, as for a viewer that left in mid-run.
    pub fn check_rules(&self) -> Result<()> {
        let list = listed(&self.violations);
        ensure!(
            list.is_empty(),
            "the stream breaks the server's rules:{list}"
        );
        Ok(())
    }

    /// Fails if a rule was broken or a device zone was left open or untimed.
    pub fn check_complete(&self) -> Result<()> {
        self.check_rules()?;
        let (count, list) = (self.unfinished.len(), listed(&self.unfinished));
        ensure!(count == 0, "unfinished device zones ({count}):{list}");
        Ok(())
    }

    #[track_caller]
    fn one<T>(&self, found: impl Iterator<Item = T>, what: &str) -> T {
        let mut found: Vec<_> = found.collect();
        let count = found.len();
        assert!(
            count == 1,
            "expected one {what}, found {count} in:\n{:.2000}",
            self.tree()
        );
        found.remove(0)
    }
}

fn listed(problems: &[impl ToString]) -> String {
    let shown = problems.iter().take(PROBLEMS_SHOWN);
    shown
        .flat_map(|problem| ["\n  ".to_owned(), problem.to_string()])
        .collect()
}
