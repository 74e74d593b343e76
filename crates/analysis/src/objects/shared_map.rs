//! A map that is cheap to clone, since each excerpt begins with all that the program holds.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

const PARTS: usize = 256;

/// Clones share each part until one of them changes it.
#[derive(Clone, Debug)]
pub struct SharedMap<K, V>(Vec<Arc<FxHashMap<K, V>>>);

impl<K, V> Default for SharedMap<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> SharedMap<K, V> {
    /// The part in which that key belongs.
    pub fn part(&mut self, key: &K) -> &mut FxHashMap<K, V> {
        if self.0.is_empty() {
            self.0 = vec![Arc::default(); PARTS];
        }
        Arc::make_mut(&mut self.0[Self::index_of(key)])
    }

    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        let is_known = self.0.get(Self::index_of(key))?.contains_key(key);
        is_known.then(|| self.part(key).get_mut(key))?
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.0.iter().flat_map(|part| part.iter())
    }

    /// The parts themselves use the lowest and the highest bits.
    fn index_of(key: &K) -> usize {
        (FxBuildHasher.hash_one(FxBuildHasher.hash_one(key)) >> 40) as usize % PARTS
    }
}
