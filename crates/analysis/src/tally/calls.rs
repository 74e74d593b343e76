//! The figures of one OpenCL function.

use std::collections::BTreeMap;

use record::text::StatusName;
use record::{Built, Call};
use rustc_hash::FxHashMap;

use crate::distribution::Distribution;
use crate::summary::{Costs, ErrorEntry, HostEntry, add_count, sum};

#[derive(Debug, Default)]
pub struct Calls {
    pub name: String,
    time: Distribution,
    estimated: bool,
    bytes: u64,
    /// Builds begun less builds done. Each has its time when it is done.
    building: i64,
    /// By status.
    errors: BTreeMap<i32, u64>,
    /// Of the calls that submitted no command.
    pub by_stack: FxHashMap<u32, Costs>,
}

impl Calls {
    pub fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    pub fn add(&mut self, call: &Call<'_>) {
        match call.is_building {
            true => self.building += 1,
            false => self.time.record(call.duration_ns()),
        }
        self.bytes = self.bytes.saturating_add(call.bytes);
        if call.status != 0 {
            add_count(&mut self.errors, call.status, 1);
        }
        if call.command.is_none() {
            self.add_to_stack(call.stack, 1, call.duration_ns());
        }
    }

    pub fn add_counted(&mut self, ns: u64) {
        self.time.record(ns);
        self.estimated = true;
    }

    pub fn add_unreturned(&mut self, stack: u32, ns: u64) {
        self.time.record(ns);
        self.add_to_stack(stack, 1, ns);
    }

    pub fn end_build(&mut self, build: &Built<'_>) {
        self.time.record(build.ended.since(build.began));
        self.building -= 1;
        self.add_to_stack(build.stack, 0, build.ended.since(build.returned));
    }

    fn add_to_stack(&mut self, stack: u32, count: u64, host_ns: u64) {
        if stack != 0 {
            self.by_stack.entry(stack).or_default().merge(Costs {
                count,
                host_ns,
                device_ns: 0,
            });
        }
    }

    pub fn entry(&self) -> HostEntry {
        let mut time = self.time.clone();
        if self.building > 0 {
            time.record_many(0, self.building as u64);
        }
        HostEntry {
            name: self.name.clone(),
            errors: sum(self.errors.values().copied()),
            estimated: self.estimated,
            bytes: self.bytes,
            time,
        }
    }

    pub fn errors(&self) -> impl Iterator<Item = ErrorEntry> {
        self.errors.iter().map(|(&status, &count)| ErrorEntry {
            function: self.name.clone(),
            error: StatusName(status).to_string(),
            count,
        })
    }
}
