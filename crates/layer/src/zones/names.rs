//! The names of the program's zones, and their nestings, each kept once.

use std::sync::{Arc, PoisonError, RwLock};

use record::{Nesting, Source};
use rustc_hash::FxHashMap;

/// Past this many, further ones are taken for the nesting around them and [`TOO_MANY`].
const MAX_NESTINGS: usize = 1 << 16;
const TOO_MANY: &str = "OpenCL zone (too many names)";

pub type Nested = &'static Arc<Nesting>;

#[derive(Default)]
pub struct ZoneNames {
    /// By the address of the library's location.
    sources: RwLock<FxHashMap<usize, &'static Source<'static>>>,
    /// By the id of the one around it, and its own name.
    nestings: RwLock<FxHashMap<(u32, &'static str), Nested>>,
}

impl ZoneNames {
    pub fn source(
        &self,
        address: usize,
        read: impl FnOnce() -> Source<'static>,
    ) -> &'static Source<'static> {
        let known = self
            .sources
            .read()
            .ok()
            .and_then(|known| known.get(&address).copied());
        known.unwrap_or_else(|| {
            let mut all = self.sources.write().unwrap_or_else(PoisonError::into_inner);
            all.entry(address)
                .or_insert_with(|| Box::leak(Box::new(read())))
        })
    }

    pub fn nesting(&self, outer: Option<Nested>, name: &'static str) -> Nested {
        let key = (outer.map_or(0, |outer| outer.id), name);
        let known = self
            .nestings
            .read()
            .ok()
            .and_then(|known| known.get(&key).copied());
        known.unwrap_or_else(|| {
            let mut all = self
                .nestings
                .write()
                .unwrap_or_else(PoisonError::into_inner);
            let key = if all.len() < MAX_NESTINGS {
                key
            } else {
                (key.0, TOO_MANY)
            };
            let id = all.len() as u32 + 1;
            all.entry(key).or_insert_with(|| {
                Box::leak(Box::new(Arc::new(Nesting {
                    id,
                    name: key.1.into(),
                    outer: outer.cloned(),
                })))
            })
        })
    }
}
