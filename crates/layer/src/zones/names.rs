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
        if let Ok(all) = self.sources.read()
            && let Some(known) = all.get(&address)
        {
            return known;
        }
        let mut all = self.sources.write().unwrap_or_else(PoisonError::into_inner);
        let new = || &*Box::leak(Box::new(read()));
        all.entry(address).or_insert_with(new)
    }

    pub fn nesting(&self, outer: Option<Nested>, name: &'static str) -> Nested {
        let outer_id = outer.map_or(0, |outer| outer.id);
        if let Ok(all) = self.nestings.read()
            && let Some(known) = all.get(&(outer_id, name))
        {
            return known;
        }
        let locked = self.nestings.write();
        let mut all = locked.unwrap_or_else(PoisonError::into_inner);
        let has_room = all.len() < MAX_NESTINGS;
        let name = if has_room { name } else { TOO_MANY };
        let id = all.len() as u32 + 1;
        all.entry((outer_id, name)).or_insert_with(|| {
            let (name, outer) = (name.into(), outer.cloned());
            Box::leak(Box::new(Arc::new(Nesting { id, name, outer })))
        })
    }
}
