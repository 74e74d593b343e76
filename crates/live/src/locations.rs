//! Source locations, copied and kept for good.
//!
//! The viewer keys them by address and asks for their text later, perhaps after the module that
//! named them was unloaded.

use std::collections::HashMap;
use std::sync::RwLock;

use record::text::truncated;

/// The viewer holds 32,767 in all. The rest are left to the program's CPU zones.
pub const MAX_LOCATIONS: usize = 24_000;
/// Tracy sends a string with a 16-bit length.
pub const MAX_TEXT: usize = 65_000;

/// Tracy's `___tracy_source_location_data`. Each pointer is the first byte of a C string.
#[repr(C)]
#[derive(Debug)]
struct Wire {
    name: *const u8,
    function: *const u8,
    file: *const u8,
    line: u32,
    color: u32,
}

/// A zone's name and place in the source. Its address is what Tracy is given.
#[repr(C)]
#[derive(Debug)]
pub struct Location {
    wire: Wire,
    name: &'static str,
}

// SAFETY: the pointers lead to text that is never changed or freed.
unsafe impl Sync for Location {}

/// What a [`Location`] is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Source<'a> {
    pub name: &'a str,
    pub function: &'a str,
    pub file: &'a str,
    pub line: u32,
    pub color: u32,
}

#[derive(Debug, Default)]
pub struct Locations(RwLock<HashMap<Source<'static>, &'static Location>>);

impl Locations {
    /// The one location for `source`, unless it would be a further one beyond `limit`.
    pub fn of(&self, source: Source<'_>, limit: usize) -> Option<&'static Location> {
        let source = Source {
            name: truncated(source.name, MAX_TEXT),
            function: truncated(source.function, MAX_TEXT),
            file: truncated(source.file, MAX_TEXT),
            ..source
        };
        if let Some(known) = lookup(&*self.0.read().ok()?, source) {
            return Some(known);
        }
        let mut known = self.0.write().ok()?;
        lookup(&known, source).or_else(|| {
            let (key, location) = (known.len() < limit).then(|| Location::leak(source))?;
            known.insert(key, location);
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
        let (name, function, file) = (keep(source.name), keep(source.function), keep(source.file));
        let (line, color) = (source.line, source.color);
        let wire = Wire {
            // Tracy shows the function's name for a zone whose own is null.
            name: if name.is_empty() {
                std::ptr::null()
            } else {
                name.as_ptr()
            },
            function: function.as_ptr(),
            file: file.as_ptr(),
            line,
            color,
        };
        let location = Self {
            wire,
            name: if name.is_empty() { function } else { name },
        };
        (
            Source {
                name,
                function,
                file,
                line,
                color,
            },
            Box::leak(Box::new(location)),
        )
    }
}

/// Shortens the keys' lifetime, so that a borrowed source can be looked up.
fn lookup<'a>(
    known: &HashMap<Source<'a>, &'static Location>,
    source: Source<'a>,
) -> Option<&'static Location> {
    known.get(&source).copied()
}
