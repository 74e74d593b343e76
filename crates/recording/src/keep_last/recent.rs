//! A map of limited size, which forgets what has not been used for longest.

use std::hash::Hash;

use rustc_hash::FxHashMap;

const MAX_BYTES: usize = 32 << 20;

pub struct Recent<K, V> {
    entries: FxHashMap<K, Entry<V>>,
    bytes: usize,
    uses: u64,
}

struct Entry<V> {
    value: V,
    bytes: usize,
    last_use: u64,
}

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self {
            entries: FxHashMap::default(),
            bytes: 0,
            uses: 0,
        }
    }
}

impl<K: Hash + Eq, V> Recent<K, V> {
    /// `bytes` is what the value holds besides itself.
    pub fn insert(&mut self, key: K, value: V, bytes: usize) {
        let bytes = bytes + size_of::<(K, Entry<V>)>();
        (self.uses, self.bytes) = (self.uses + 1, self.bytes + bytes);
        let entry = Entry {
            value,
            bytes,
            last_use: self.uses,
        };
        self.bytes -= self.entries.insert(key, entry).map_or(0, |old| old.bytes);
        while self.bytes > MAX_BYTES {
            self.forget_a_quarter();
        }
    }

    /// Notes a use, and returns whether it is known.
    pub fn touch(&mut self, key: &K) -> bool {
        self.uses += 1;
        let entry = self.entries.get_mut(key);
        entry.map(|entry| entry.last_use = self.uses).is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.entries.iter().map(|(key, entry)| (key, &entry.value))
    }

    fn forget_a_quarter(&mut self) {
        let mut uses = Vec::from_iter(self.entries.values().map(|entry| entry.last_use));
        let newest_forgotten = *uses.select_nth_unstable(self.entries.len() / 4).1;
        (self.entries).retain(|_, entry| entry.last_use > newest_forgotten);
        self.bytes = self.entries.values().map(|entry| entry.bytes).sum();
    }
}
