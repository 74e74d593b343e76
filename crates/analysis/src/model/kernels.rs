//! The memory that each kernel has been given.

use std::collections::BTreeMap;

use super::memory::Part;
use crate::SharedMap;

#[derive(Clone, Debug, Default)]
pub struct Arguments {
    /// By index.
    pub memory: BTreeMap<u64, Part>,
    /// It may reach memory by an address that we cannot follow.
    pub reaches_further: bool,
}

/// By handle.
#[derive(Clone, Debug, Default)]
pub struct Kernels(SharedMap<u64, Arguments>);

impl Kernels {
    /// `None` for a kernel that was made out of our sight.
    pub fn get(&self, kernel: u64) -> Option<&Arguments> {
        self.0.get(&kernel)
    }

    pub fn make(&mut self, kernel: u64, original: Option<u64>) {
        match original.map_or(Some(Arguments::default()), |its| self.get(its).cloned()) {
            Some(arguments) => self.0.insert_mut(kernel, arguments),
            None => self.forget(kernel),
        }
    }

    pub fn forget(&mut self, kernel: u64) {
        self.0.remove_mut(&kernel);
    }

    /// `None` for an argument that is no memory.
    pub fn set(&mut self, kernel: u64, index: u64, part: Option<Part>) {
        if let Some(Arguments { memory, .. }) = self.0.get_mut(&kernel) {
            match part {
                Some(part) => memory.insert(index, part),
                None => memory.remove(&index),
            };
        }
    }

    pub fn let_reach_further(&mut self, kernel: u64) {
        if let Some(arguments) = self.0.get_mut(&kernel) {
            arguments.reaches_further = true;
        }
    }
}
