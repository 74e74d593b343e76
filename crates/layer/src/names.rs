//! The names of commands, each with a small number.

use std::sync::Mutex;

use os::locks::lock;
use outputs::KernelFilter;
use record::{CommandKind, CommandName};
use rustc_hash::FxHashMap;

#[derive(Debug)]
pub struct Name {
    pub name: CommandName,
    /// Whether `--kernels` lets it be timed.
    pub is_selected: bool,
}

pub struct Names {
    filter: Option<KernelFilter>,
    known: Mutex<FxHashMap<(&'static str, CommandKind), &'static Name>>,
}

impl Names {
    pub fn new(filter: Option<KernelFilter>) -> Self {
        Self {
            filter,
            known: Mutex::default(),
        }
    }

    pub fn of(&self, text: &str, kind: CommandKind) -> &'static Name {
        let mut known = lock(&self.known);
        let all: &FxHashMap<(&str, _), &'static Name> = &known;
        if let Some(&name) = all.get(&(text, kind)) {
            return name;
        }
        let is_selected = self
            .filter
            .as_ref()
            .is_none_or(|filter| kind == CommandKind::Kernel && filter.matches(text));
        let name = CommandName {
            id: known.len() as u32,
            text: text.into(),
            kind,
        };
        let name: &Name = Box::leak(Box::new(Name { name, is_selected }));
        known.insert((&name.name.text, kind), name);
        name
    }
}
