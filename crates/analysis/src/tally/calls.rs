//! The figures of one OpenCL function.

use std::collections::BTreeMap;

use record::Call;
use record::text::StatusName;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::distribution::Distribution;
use crate::summary::{Costs, ErrorEntry, HostEntry, add_counts, sum};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Calls {
    pub name: String,
    pub time: Distribution,
    pub estimated: bool,
    bytes: u64,
    /// Builds begun less builds done. Each has its time when it is done.
    pub building: i64,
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

    #[inline(always)]
    pub fn add(&mut self, call: &Call<'_>) {
        match call.is_building {
            true => self.building += 1,
            false => self.time.record(call.duration_ns()),
        }
        self.bytes = self.bytes.saturating_add(call.bytes);
        if call.status != 0 {
            add_counts(&mut self.errors, [(call.status, 1)]);
        }
        if call.stack != 0 && call.command.is_none() {
            let costs = Costs {
                count: 1,
                host_ns: call.duration_ns(),
                device_ns: 0,
            };
            self.by_stack.entry(call.stack).or_default().merge(costs);
        }
    }

    pub fn add_counted(&mut self, count: u64, each_ns: u64) {
        self.time.record_many(each_ns, count);
        self.estimated = true;
    }

    pub fn is_used(&self) -> bool {
        self.time.count() > 0 || self.building != 0 || !self.by_stack.is_empty()
    }

    pub fn move_into(&mut self, total: &mut Self) {
        total.time.merge(&self.time);
        self.time.clear();
        total.estimated |= self.estimated;
        total.bytes = sum([total.bytes, std::mem::take(&mut self.bytes)]);
        total.building += std::mem::take(&mut self.building);
        add_counts(&mut total.errors, std::mem::take(&mut self.errors));
        for (stack, costs) in self.by_stack.drain() {
            total.by_stack.entry(stack).or_default().merge(costs);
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
