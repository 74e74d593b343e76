//! One memory pool.

use std::collections::HashMap;

use crate::Allocation;

#[derive(Default)]
pub struct Pool {
    /// Each allocated address, and its index in `kept` if it is kept.
    active: HashMap<u64, Option<usize>>,
    pub kept: Vec<Allocation>,
}

impl Pool {
    /// Returns whether the address was free.
    pub fn allocate(&mut self, block: Allocation, keep: bool) -> bool {
        let was_active = self.free(block.address, block.allocated);
        self.active
            .insert(block.address, keep.then_some(self.kept.len()));
        self.kept.extend(keep.then_some(block));
        !was_active
    }

    /// Returns whether the address was allocated.
    pub fn free(&mut self, address: u64, time: i64) -> bool {
        let removed = self.active.remove(&address);
        if let Some(Some(index)) = removed {
            self.kept[index].freed = Some(time);
        }
        removed.is_some()
    }

    pub fn discard(&mut self, time: i64) {
        for index in self.active.drain().filter_map(|(_, index)| index) {
            self.kept[index].freed = Some(time);
        }
    }
}
