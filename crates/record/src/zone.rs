//! The program's own zones.

use std::sync::Arc;

use crate::time::HostTime;

/// A zone's name and place in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Source<'a> {
    pub name: &'a str,
    pub function: &'a str,
    pub file: &'a str,
    pub line: u32,
    pub color: u32,
}

/// The names of the zones that something lies in, innermost first.
#[derive(Debug)]
pub struct Nesting {
    /// Above zero. No other of the process has it.
    pub id: u32,
    pub name: Arc<str>,
    pub outer: Option<Arc<Self>>,
}

impl Nesting {
    pub const MAX_DEPTH: usize = 255;

    /// Itself, and each one further out.
    pub fn levels(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |level| level.outer.as_deref())
    }

    pub fn has(&self, name: &str) -> bool {
        self.levels().any(|level| &*level.name == name)
    }

    /// Zero for none.
    #[inline]
    pub fn id_of(nesting: Option<&Self>) -> u32 {
        nesting.map_or(0, |nesting| nesting.id)
    }
}

/// A zone that is being opened.
#[derive(Debug)]
pub struct Opening {
    /// No other zone of the process has it.
    pub id: u64,
    pub source: &'static Source<'static>,
    pub began: HostTime,
    /// How many frames the program has asked for.
    pub call_stack: u32,
    /// The number of the only queue that it covers.
    pub queue: Option<u32>,
}

/// A zone that has ended.
#[derive(Debug)]
pub struct Zone<'a> {
    pub id: u64,
    /// Its own name first.
    pub nesting: &'a Nesting,
    pub began: HostTime,
    pub ended: HostTime,
    /// How much of its time an earlier zone of the same name stands for.
    pub shared_ns: u64,
    /// It has not ended as the innermost thing on its thread.
    pub is_interleaved: bool,
}
