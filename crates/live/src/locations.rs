//! Source locations, copied and kept for good.
//!
//! The viewer keys them by address and asks for their text later, perhaps after the module that
//! named them was unloaded.

use std::collections::HashMap;
use std::sync::RwLock;

use record::Source;
use record::text::truncated;
use record::viewer::{MAX_TEXT, TOO_MANY_NAMES};
use tables::layer::Location as Wire;

/// The viewer holds 32,767 in all. The rest are left to the program's CPU zones.
const MAX_LOCATIONS: usize = 24_000;
/// Long names reach this limit first.
const MAX_BYTES: usize = 16 << 20;

/// A zone's name and place in the source. Its address is what Tracy is given.
#[repr(C)]
#[derive(Debug)]
pub struct Location {
    pub wire: Wire,
    name: &'static str,
}

#[derive(Debug, Default)]
pub struct Locations(RwLock<Known>);

#[derive(Debug, Default)]
struct Known {
    by_source: HashMap<Source<'static>, &'static Location>,
    /// Of their text.
    bytes: usize,
}

impl Locations {
    /// The one location for a zone's `source`. Past the limit, the error is one that all new sources share.
    pub fn of_zone(&self, source: Source<'_>) -> Result<&'static Location, &'static Location> {
        self.of(source, MAX_LOCATIONS)
            .ok_or_else(|| self.unlimited(TOO_MANY_NAMES))
    }

    pub fn unlimited(&self, source: Source<'_>) -> &'static Location {
        self.of(source, usize::MAX)
            .unwrap_or_else(|| Location::leak(source).1)
    }

    /// The one location for `source`, unless it would be a further one beyond `limit`.
    pub(crate) fn of(&self, source: Source<'_>, limit: usize) -> Option<&'static Location> {
        let source = Source {
            name: truncated(source.name, MAX_TEXT),
            function: truncated(source.function, MAX_TEXT),
            file: truncated(source.file, MAX_TEXT),
            ..source
        };
        if let Some(known) = lookup(&self.0.read().ok()?.by_source, source) {
            return Some(known);
        }
        let mut known = self.0.write().ok()?;
        lookup(&known.by_source, source).or_else(|| {
            let has_room = known.by_source.len() < limit && known.bytes < MAX_BYTES;
            let (key, location) =
                (has_room || limit == usize::MAX).then(|| Location::leak(source))?;
            known.bytes += key.name.len() + key.function.len() + key.file.len();
            known.by_source.insert(key, location);
            Some(location)
        })
    }
}

impl Location {
    pub fn name(&self) -> &'static str {
        self.name
    }

    pub(crate) fn leak(source: Source<'_>) -> (Source<'static>, &'static Self) {
        let keep = |text: &str| -> &'static str {
            let terminated: &'static str = [text, "\0"].concat().leak();
            &terminated[..text.len()]
        };
        let kept = Source {
            name: keep(source.name),
            function: keep(source.function),
            file: keep(source.file),
            line: source.line,
            color: source.color,
        };
        let own_name = Some(kept.name).filter(|name| !name.is_empty());
        let wire = Wire {
            // Tracy shows the function's name for a zone whose own is null.
            name: own_name.map_or(std::ptr::null(), |name| name.as_ptr().cast()),
            function: kept.function.as_ptr().cast(),
            file: kept.file.as_ptr().cast(),
            line: kept.line,
            color: kept.color,
        };
        let name = own_name.unwrap_or(kept.function);
        (kept, Box::leak(Box::new(Self { wire, name })))
    }
}

/// Shortens the keys' lifetime, so that a borrowed source can be looked up.
fn lookup<'a>(
    known: &HashMap<Source<'a>, &'static Location>,
    source: Source<'a>,
) -> Option<&'static Location> {
    known.get(&source).copied()
}
