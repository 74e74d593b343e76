//! What the program has given its kernels, and its allocations of SVM and USM. A driver tells neither.

use std::collections::BTreeMap;
use std::sync::Arc;

use record::ObjectKind;
use rustc_hash::FxHashMap;
use saved::MemoryKind;

use super::recipes::Recipe;

#[derive(Default)]
pub struct Setup {
    pub kernels: FxHashMap<usize, Kernel>,
    pub allocations: Allocations,
}

#[derive(Clone, Default)]
pub struct Kernel {
    pub recipe: Option<Arc<Recipe>>,
    pub arguments: BTreeMap<u32, Argument>,
    /// The pointers that it has been told it may follow, by the name that they were given under.
    pub reachable: BTreeMap<u32, Vec<usize>>,
}

#[derive(Clone)]
pub enum Argument {
    Bytes(Vec<u8>),
    /// It was given a size and no value.
    Size(usize),
    Object(ObjectKind, usize),
    Pointer(usize),
}

/// By address. A save that reads one holds it, which makes a free wait.
#[derive(Default)]
pub struct Allocations(pub BTreeMap<usize, Arc<Allocation>>);

pub struct Allocation {
    pub address: usize,
    pub bytes: usize,
    pub kind: MemoryKind,
    pub context: usize,
}

impl Allocations {
    /// A pointer may be one past the end.
    pub fn around(&self, pointer: usize, context: usize) -> Option<&Arc<Allocation>> {
        let (_, nearest) = self.0.range(..=pointer).next_back()?;
        (pointer - nearest.address <= nearest.bytes && nearest.context == context)
            .then_some(nearest)
    }

    /// Those that the aligned words of `bytes` point into.
    pub fn mentioned_in(&self, bytes: &[u8], context: usize) -> Vec<Arc<Allocation>> {
        let (Some(lowest), Some(highest)) = (self.0.values().next(), self.0.values().next_back())
        else {
            return Vec::new();
        };
        let words = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| usize::from_ne_bytes(word));
        let near =
            words.filter(|word| (lowest.address..=highest.address + highest.bytes).contains(word));
        let mut found = BTreeMap::new();
        for allocation in near.filter_map(|word| self.around(word, context)) {
            found.insert(allocation.address, allocation);
        }
        found.into_values().cloned().collect()
    }
}
