//! Source locations, copied and kept for good.
//!
//! The viewer keys them by address and asks for their text later, perhaps after the module that
//! named them was unloaded.

use std::collections::HashMap;
use std::sync::RwLock;

use once_cell::sync::Lazy;

use crate::diagnostics::{self, Cause};

/// The viewer holds 32,767 in all. The rest are left to the program's CPU zones.
pub const MAX_LOCATIONS: usize = 24_000;
/// Tracy sends a string with a 16-bit length.
const MAX_TEXT: usize = 65_000;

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

static KNOWN: Lazy<RwLock<HashMap<Source<'static>, &'static Location>>> =
    Lazy::new(RwLock::default);

static OVERFLOW: Lazy<&'static Location> = Lazy::new(|| {
    let name = "OpenCL zone (too many names)";
    Location::leak(Source {
        name,
        function: name,
        file: "",
        line: 0,
        color: 0,
    })
    .1
});

impl Location {
    /// The one location for `source`. Past the limit, all new sources share one.
    pub fn of(source: Source<'_>) -> &'static Self {
        let source = Source {
            name: truncated(source.name, MAX_TEXT),
            function: truncated(source.function, MAX_TEXT),
            file: truncated(source.file, MAX_TEXT),
            ..source
        };
        if let Some(known) = KNOWN.read().ok().and_then(|known| lookup(&known, source)) {
            return known;
        }
        if let Ok(mut known) = KNOWN.write() {
            if let Some(location) = lookup(&known, source) {
                return location;
            }
            if known.len() < MAX_LOCATIONS {
                let (key, location) = Self::leak(source);
                known.insert(key, location);
                return location;
            }
        }
        diagnostics::report(Cause::TooManyNames, source.name, format_args!(""));
        *OVERFLOW
    }

    /// A location outside the limit, for a fixed set of names.
    pub fn fixed(source: Source<'_>) -> &'static Self {
        Self::leak(source).1
    }

    /// For a record whose name is never shown.
    pub fn anonymous() -> &'static Self {
        *OVERFLOW
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    fn leak(source: Source<'_>) -> (Source<'static>, &'static Self) {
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

/// At most `limit` bytes of `text`, in whole characters.
pub fn truncated(text: &str, limit: usize) -> &str {
    let end = (0..=limit.min(text.len()))
        .rev()
        .find(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}
