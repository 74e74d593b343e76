//! What the viewer knows only by number, and asks for later.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use record::Source;
use record::text::truncated;
use record::viewer::MAX_TEXT;

/// Of all names, and again of all kernels' code.
const MAX_BYTES: usize = 32 << 20;
/// What an entry takes besides its text.
const ENTRY_BYTES: usize = 64;
/// With its blank lines, a file must fit one frame.
const MAX_FILE: usize = 250 << 10;
const MAX_BLANK_LINES: u32 = 150_000;

/// The viewer's number for a source location, which is above zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location(pub(super) u32);

/// A source location, with the numbers of its name, its function and its file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Numbered {
    pub texts: [u64; 3],
    pub color: u32,
}

/// A part of a file.
struct Code {
    text: Rc<str>,
    lines_before: u32,
    /// That of the zones which name the file.
    line: u32,
}

#[derive(Default)]
pub struct Names {
    /// These two are by number, less one.
    texts: Vec<Rc<str>>,
    locations: Vec<Numbered>,
    text_numbers: HashMap<Rc<str>, u64>,
    location_numbers: HashMap<Numbered, Location>,
    text_bytes: usize,
    pub(super) threads: HashMap<u32, Box<str>>,
    files: HashMap<String, Code>,
    /// By id.
    programs: HashMap<u64, Rc<str>>,
    /// The kernels of a program share its text.
    code: HashSet<Rc<str>>,
    code_bytes: usize,
}

impl Names {
    /// A new number, even for a text that has one.
    pub fn add_text(&mut self, text: &str) -> u64 {
        self.texts.push(truncated(text, MAX_TEXT).into());
        self.texts.len() as u64
    }

    /// The one location for `source`. Its line is the one that its file is [added](Names::add_file) with.
    pub fn locate(&mut self, source: Source<'_>) -> Location {
        let location = Numbered {
            texts: texts_of(source).map(|text| self.number_of(text)),
            color: source.color,
        };
        *self.location_numbers.entry(location).or_insert_with(|| {
            self.locations.push(location);
            Location(self.locations.len() as u32)
        })
    }

    /// The same, unless it would be a further one beyond `limit`.
    pub fn locate_within(&mut self, source: Source<'_>, limit: usize) -> Option<Location> {
        if self.locations.len() < limit && self.text_bytes < MAX_BYTES {
            return Some(self.locate(source));
        }
        let [name, function, file] = texts_of(source).map(|text| self.text_numbers.get(text));
        let location = Numbered {
            texts: [*name?, *function?, *file?],
            color: source.color,
        };
        self.location_numbers.get(&location).copied()
    }

    fn number_of(&mut self, text: &str) -> u64 {
        self.text_numbers.get(text).copied().unwrap_or_else(|| {
            let number = self.add_text(text);
            self.text_bytes += text.len() + ENTRY_BYTES;
            self.text_numbers.insert(self.text(number), number);
            number
        })
    }

    /// Whole programs leave room for the kernels of later ones.
    pub fn add_program(&mut self, id: u64, text: &str) {
        if !text.is_empty() && self.code_bytes < MAX_BYTES / 2 {
            let text = self.shared(text);
            self.programs.insert(id, text);
        }
    }

    pub fn program(&self, id: u64) -> Option<Rc<str>> {
        self.programs.get(&id).cloned()
    }

    fn shared(&mut self, code: &str) -> Rc<str> {
        let code = self.code.get(code).cloned().unwrap_or_else(|| {
            self.code_bytes += code.len();
            code.into()
        });
        self.code_bytes += ENTRY_BYTES;
        self.code.insert(code.clone());
        code
    }

    /// `text` begins at `first_line` of the file, and its zones point `offset` lines further. False if there is no room.
    pub fn add_file(&mut self, file: &str, text: &str, first_line: u32, offset: u32) -> bool {
        if self.files.contains_key(file) {
            return true;
        }
        if self.code_bytes >= MAX_BYTES {
            return false;
        }
        self.code_bytes += file.len();
        let lines_before = match first_line {
            1..=MAX_BLANK_LINES => first_line - 1,
            _ => 0,
        };
        let code = Code {
            text: self.shared(truncated(text, MAX_FILE - lines_before as usize)),
            lines_before,
            line: lines_before + 1 + offset,
        };
        self.files.insert(file.into(), code);
        true
    }

    pub(super) fn text(&self, number: u64) -> Rc<str> {
        by_number(&self.texts, number).unwrap_or_default()
    }

    /// With its line.
    pub(super) fn location(&self, number: u64) -> Option<(Numbered, u32)> {
        let location = by_number(&self.locations, number)?;
        let code = self.files.get(&*self.text(location.texts[2]));
        Some((location, code.map_or(0, |code| code.line)))
    }

    /// Blank lines keep the numbers of the lines as the program has them.
    pub(super) fn file(&self, name: &str) -> Option<String> {
        let code = self.files.get(name)?;
        Some("\n".repeat(code.lines_before as usize) + &code.text)
    }
}

fn by_number<T: Clone>(list: &[T], number: u64) -> Option<T> {
    let index = usize::try_from(number.checked_sub(1)?).ok()?;
    list.get(index).cloned()
}

fn texts_of(source: Source<'_>) -> [&str; 3] {
    [source.name, source.function, source.file].map(|text| truncated(text, MAX_TEXT))
}
