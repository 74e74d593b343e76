//! The names of commands, each with a small number.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use cpp_demangle::{DemangleOptions, Symbol};
use os::locks::lock;
use outputs::KernelFilter;
use record::text::truncated;
use record::{CommandKind, CommandName, Magnitude};
use rustc_hash::FxHashMap;

use crate::budget::Lengths;
use crate::program::Program;

/// Tracy's client sends no longer file.
const MAX_SERVED: usize = 250 << 10;
/// A summary has all of a shorter program, and at most so much of a kernel in a longer one.
const MAX_WHOLE: usize = 8 << 10;
const MAX_EXCERPT: usize = 32 << 10;
/// Beyond this much source in all, further kernels keep none.
const MAX_KEPT: usize = 64 << 20;

#[derive(Debug, Default)]
pub struct Name {
    pub name: CommandName,
    /// Whether `--kernels` lets it be timed.
    pub is_selected: bool,
    /// A kernel's source as a summary has it, with the line of its start.
    pub excerpt: (Arc<str>, u32),
    /// For each of a kernel's parameters, or none.
    pub is_read_only: Vec<bool>,
    /// A bit for each device on which a kernel has been described.
    pub described: AtomicU64,
    /// Kept only under a budget.
    pub lengths: Mutex<FxHashMap<Magnitude, Lengths>>,
}

pub struct Names {
    filter: Option<KernelFilter>,
    /// With the hash of a kernel's program.
    known: Mutex<FxHashMap<(&'static str, CommandKind, u64), &'static Name>>,
    /// By their hash, the sources that viewers are given whole.
    served: Mutex<FxHashMap<u64, Arc<str>>>,
    kept_bytes: AtomicUsize,
}

impl Names {
    pub fn new(filter: Option<KernelFilter>) -> Self {
        let (known, served, kept_bytes) = Default::default();
        Self {
            filter,
            known,
            served,
            kept_bytes,
        }
    }

    pub fn of(&self, text: &str, kind: CommandKind) -> &'static Name {
        self.find(text, kind, 0, Name::default)
    }

    /// `parameters` asks the driver how many it has.
    pub fn of_kernel(
        &self,
        text: &str,
        program: &Program,
        parameters: impl FnOnce() -> usize,
    ) -> &'static Name {
        self.find(text, CommandKind::Kernel, program.hash, || {
            let (whole, definition) = (&program.source.text, program.source.kernel(text));
            let (range, line) =
                definition.map_or((0..whole.len(), 1), |its| (its.range.clone(), its.line));
            let served = (whole.len() <= MAX_SERVED).then(|| {
                lock(&self.served)
                    .entry(program.hash)
                    .or_insert_with(|| self.keep(whole))
                    .clone()
            });
            let excerpt = match &served {
                Some(served) if whole.len() <= MAX_WHOLE => (served.clone(), 1),
                _ => (self.keep(truncated(&whole[range], MAX_EXCERPT)), line),
            };
            let (source, line) = served.map_or((excerpt.0.clone(), 1), |served| (served, line));
            let program = record::Program {
                id: program.hash,
                options: program.options.clone(),
                source,
                line,
            };
            // A macro may stand for several.
            let is_read_only = definition
                .map(|its| its.is_read_only.clone())
                .filter(|all| all.len() == parameters());
            Name {
                name: CommandName {
                    program: Some(Arc::new(program)),
                    ..CommandName::default()
                },
                excerpt,
                is_read_only: is_read_only.unwrap_or_default(),
                ..Name::default()
            }
        })
    }

    fn keep(&self, source: &str) -> Arc<str> {
        let has_room = self.kept_bytes.fetch_add(source.len(), Relaxed) < MAX_KEPT;
        if has_room {
            source.into()
        } else {
            Arc::default()
        }
    }

    /// `new` is called with no lock held.
    fn find(
        &self,
        text: &str,
        kind: CommandKind,
        program: u64,
        new: impl FnOnce() -> Name,
    ) -> &'static Name {
        let look_up = |known: &FxHashMap<(&str, _, _), &'static Name>| {
            known.get(&(text, kind, program)).copied()
        };
        if let Some(name) = look_up(&lock(&self.known)) {
            return name;
        }
        let (mut new, demangled) = (new(), demangled(text));
        let matches = |filter: &KernelFilter| {
            filter.matches(text) || demangled.as_ref().is_some_and(|text| filter.matches(text))
        };
        new.is_selected = self
            .filter
            .as_ref()
            .is_none_or(|filter| kind == CommandKind::Kernel && matches(filter));
        let mut known = lock(&self.known);
        look_up(&known).unwrap_or_else(|| {
            new.name = CommandName {
                id: known.len() as u32,
                text: text.into(),
                kind,
                demangled,
                ..new.name
            };
            let name: &Name = Box::leak(Box::new(new));
            known.insert((&name.name.text, kind, program), name);
            name
        })
    }
}

/// SYCL names a kernel after the type information of its functor.
fn demangled(name: &str) -> Option<String> {
    let symbol = Symbol::new(Some(name).filter(|name| name.starts_with("_Z"))?).ok()?;
    let text = symbol
        .demangle_with_options(&DemangleOptions::new().no_return_type())
        .ok()?;
    Some(text.trim_start_matches("typeinfo name for ").into())
}
