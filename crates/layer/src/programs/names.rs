//! The names of commands, each with a small number.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use cpp_demangle::{DemangleOptions, Symbol};
use os::locks::lock;
use record::text::truncated;
use record::{CommandKind, CommandName};
use rustc_hash::FxHashMap;
use settings::KernelFilter;

use super::Program;

/// Tracy's client sends no longer file.
const MAX_SERVED: usize = 250 << 10;
/// A summary has all of a shorter program, and at most so much of a kernel in a longer one.
const MAX_WHOLE: usize = 8 << 10;
const MAX_EXCERPT: usize = 32 << 10;
/// Names that nothing uses any more are forgotten each time about this many bytes have been added.
const SWEPT_AFTER: usize = 1 << 20;
const BYTES_OF_NAME: usize = 512;

#[derive(Debug, Default)]
pub struct Name {
    pub name: CommandName,
    /// Whether `--kernels` lets it be timed.
    pub is_selected: bool,
    /// A kernel's source as a summary has it, with the line of its start.
    pub excerpt: (Arc<str>, u32),
    /// A bit for each device on which a kernel has been described.
    pub described: AtomicU64,
}

pub struct Names {
    filter: Option<KernelFilter>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// With the hash of a kernel's program.
    names: FxHashMap<(String, CommandKind, u64), Arc<Name>>,
    count: u32,
    /// Since the last sweep, and how many names that left.
    added_bytes: usize,
    kept: usize,
}

impl Names {
    pub fn new(filter: Option<KernelFilter>) -> Self {
        Self {
            filter,
            known: Mutex::default(),
        }
    }

    pub fn of(&self, text: &str, kind: CommandKind) -> Arc<Name> {
        self.find(text, kind, 0, Name::default)
    }

    /// `parameters` asks the driver how many it has.
    pub fn of_kernel(
        &self,
        text: &str,
        program: &Program,
        parameters: impl FnOnce() -> Option<u32>,
    ) -> Arc<Name> {
        self.find(text, CommandKind::Kernel, program.hash, || {
            let (whole, definition) = (&program.source.text, program.source.kernel(text));
            let (range, line) =
                definition.map_or((0..whole.len(), 1), |its| (its.range.clone(), its.line));
            let excerpt = match whole.len() {
                ..=MAX_WHOLE => (whole.clone(), 1),
                _ => (truncated(&whole[range], MAX_EXCERPT).into(), line),
            };
            let (source, line) = match whole.len() {
                ..=MAX_SERVED => (whole.clone(), line),
                _ => (excerpt.0.clone(), 1),
            };
            let access = program.source.access(text, &program.options);
            let program = record::Program {
                // A macro may stand for several.
                access: Some(access)
                    .filter(|all| parameters().is_none_or(|count| all.len() == count as usize))
                    .unwrap_or_default(),
                id: program.hash,
                options: program.options.clone(),
                source,
                line,
            };
            Name {
                name: CommandName {
                    program: Some(Arc::new(program)),
                    ..CommandName::default()
                },
                excerpt,
                ..Name::default()
            }
        })
    }

    /// `new` is called with no lock held.
    fn find(
        &self,
        text: &str,
        kind: CommandKind,
        program: u64,
        new: impl FnOnce() -> Name,
    ) -> Arc<Name> {
        let key = (text.to_owned(), kind, program);
        if let Some(name) = lock(&self.known).names.get(&key) {
            return name.clone();
        }
        let (mut new, demangled) = (new(), demangled(text));
        let matches = |filter: &KernelFilter| {
            filter.matches(text) || demangled.as_ref().is_some_and(|text| filter.matches(text))
        };
        new.is_selected = (self.filter.as_ref())
            .is_none_or(|filter| kind == CommandKind::Kernel && matches(filter));
        let mut known = lock(&self.known);
        let program = new.name.program.as_deref();
        known.make_room(text.len() + program.map_or(0, |its| its.source.len() + its.options.len()));
        new.name = CommandName {
            id: known.count,
            text: text.into(),
            kind,
            demangled,
            ..new.name
        };
        known.count = known.count.wrapping_add(1);
        known.names.entry(key).or_insert_with(|| new.into()).clone()
    }
}

impl Known {
    fn make_room(&mut self, bytes: usize) {
        self.added_bytes += BYTES_OF_NAME + bytes;
        if self.added_bytes > SWEPT_AFTER.max(self.kept * BYTES_OF_NAME) {
            self.names.retain(|_, name| Arc::strong_count(name) > 1);
            (self.added_bytes, self.kept) = (0, self.names.len());
        }
    }
}

/// SYCL names a kernel after the type information of its functor.
fn demangled(name: &str) -> Option<String> {
    let symbol = Symbol::new(Some(name).filter(|name| name.starts_with("_Z"))?).ok()?;
    let options = DemangleOptions::new().no_return_type();
    let text = symbol.demangle_with_options(&options).ok()?;
    Some(text.trim_start_matches("typeinfo name for ").into())
}
