//! What the rewritten kernel counts, and what each count stands for in the source.

use std::collections::BTreeMap;
use std::ops::Range;

use saved::Element;

use crate::clang::{Place, Space};

#[derive(Debug, Default)]
pub struct Plan {
    pub blocks: Vec<Block>,
    pub sites: Vec<Site>,
    pub objects: Vec<Object>,
    /// How many sites count their bytes on the device.
    pub measured_sites: usize,
    /// In this order a warp that has split goes on: a function before its callers, and a loop's body before its condition.
    pub order: Vec<Event>,
    /// All buffers lie in one row of this many bytes, in which each byte has a *position*.
    pub positions: u64,
}

/// What a sampled work-item notes in its trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Block(usize),
    Site(usize),
    /// It only keeps work-items from entering a function while others are still in the one before.
    Call(usize),
}

impl Event {
    /// Never 0, which ends a trace. `runtime.cl` works out the first two kinds in the same way.
    pub fn code(self) -> usize {
        match self {
            Self::Block(index) => 3 * index + 1,
            Self::Site(index) => 3 * index + 2,
            Self::Call(index) => 3 * index + 3,
        }
    }
}

/// Code that runs as a whole or not at all, and so needs one counter.
#[derive(Debug, Default)]
pub struct Block {
    /// Which copy of a function it is in.
    pub function: usize,
    /// The block that work-items come from, and the statement that decides which of them do.
    pub parent: Option<usize>,
    pub branch: Option<Place>,
    pub lines: BTreeMap<Place, Work>,
    pub has_barrier: bool,
}

/// What one execution of a block does on one line.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    /// In half, single and double precision.
    pub flops: [u64; 3],
    pub maths_functions: u64,
    /// Flops, maths functions and comparisons in double precision, and those of them that only a constant has made so.
    pub doubles: u64,
    pub doubles_by_constant: u64,
    /// Roughly how many instructions it all takes.
    pub instructions: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Access {
    Read,
    Write,
    /// Both, as in `+=`.
    Update,
}

impl Access {
    pub fn reads(self) -> bool {
        self != Self::Write
    }

    pub fn writes(self) -> bool {
        self != Self::Read
    }

    /// How many requests it takes.
    pub fn directions(self) -> f64 {
        if self == Self::Update { 2.0 } else { 1.0 }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Update => "update",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Means {
    Plain,
    Volatile,
    Atomic,
    /// `async_work_group_copy`, which a group does once.
    Copy,
    Image,
    /// A variable of the program, whose bounds are not checked.
    Table,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Bytes(u64),
    /// Only the device knows it, and adds it up in the measured counter of this index.
    Measured(usize),
}

/// A place in the source that accesses memory.
#[derive(Clone, Debug)]
pub struct Site {
    pub block: usize,
    pub place: Place,
    pub space: Space,
    pub access: Access,
    pub means: Means,
    pub size: Size,
    /// It takes elements of a vector that are not side by side, and those between count as touched.
    pub has_gaps: bool,
    pub element: Option<Element>,
    /// Those that its pointer may have come from.
    pub objects: Vec<usize>,
}

impl Site {
    /// Whether it is in the traces.
    pub fn is_traced(&self) -> bool {
        matches!(self.means, Means::Plain | Means::Volatile | Means::Atomic)
    }
}

/// A buffer, an image or a local array, which the kernel must not leave.
#[derive(Clone, Debug)]
pub struct Object {
    pub name: String,
    pub space: Space,
    /// Two arguments may share them. Local memory has a row of its own, and an image has only a length.
    pub positions: Range<u64>,
    pub is_restrict: bool,
    /// Of an image.
    pub pixel_bytes: Option<u64>,
}
