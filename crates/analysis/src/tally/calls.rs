//! The figures of one OpenCL function.

use std::collections::BTreeMap;

use record::text::StatusName;
use record::{Built, Call};
use rustc_hash::FxHashMap;

use crate::summary::{Costs, ErrorEntry, HostEntry, add_count};

#[derive(Debug, Default)]
pub struct Calls {
    pub entry: HostEntry,
    /// Builds begun less builds done. Each has its time when it is done.
    building: i64,
    /// By status.
    errors: BTreeMap<i32, u64>,
    /// Of the calls that returned.
    pub longest_ns: u64,
    /// Of the calls that submitted no command.
    pub by_stack: FxHashMap<u32, Costs>,
}

impl Calls {
    pub fn named(name: &str) -> Self {
        let mut calls = Self::default();
        calls.entry.name = name.into();
        calls
    }

    pub fn add(&mut self, call: &Call<'_>) {
        match call.is_building {
            true => self.building += 1,
            false => self.entry.time.record(call.duration_ns()),
        }
        self.longest_ns = self.longest_ns.max(call.duration_ns());
        self.entry.bytes = self.entry.bytes.saturating_add(call.bytes);
        if call.status != 0 {
            add_count(&mut self.errors, call.status, 1);
            self.entry.errors += 1;
        }
        if call.command.is_none() {
            self.add_to_stack(call.stack, 1, call.duration_ns());
        }
    }

    pub fn add_counted(&mut self, ns: u64) {
        self.entry.time.record(ns);
        self.entry.estimated = true;
    }

    pub fn add_unreturned(&mut self, stack: u32, ns: u64) {
        self.entry.time.record(ns);
        self.add_to_stack(stack, 1, ns);
    }

    pub fn end_build(&mut self, build: &Built<'_>) {
        self.entry.time.record(build.ended.since(build.began));
        self.building -= 1;
        self.add_to_stack(build.stack, 0, build.ended.since(build.returned));
    }

    fn add_to_stack(&mut self, stack: u32, count: u64, host_ns: u64) {
        if stack != 0 {
            let costs = self.by_stack.entry(stack).or_default();
            costs.count += count;
            costs.host_ns = costs.host_ns.saturating_add(host_ns);
        }
    }

    pub fn entry(&self) -> HostEntry {
        let mut entry = self.entry.clone();
        (0..self.building).for_each(|_| entry.time.record(0));
        entry
    }

    pub fn errors(&self) -> impl Iterator<Item = ErrorEntry> {
        self.errors.iter().map(|(&status, &count)| ErrorEntry {
            function: self.entry.name.clone(),
            error: StatusName(status).to_string(),
            count,
        })
    }
}
