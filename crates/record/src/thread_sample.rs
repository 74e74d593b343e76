//! Where the program's threads were, as seen from outside.

use crate::frame::Frame;
use crate::time::HostTime;

/// A thread that was outside OpenCL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ThreadSample {
    pub thread: u32,
    /// It was taken at the end, and stands for all of this time.
    pub began: HostTime,
    pub ended: HostTime,
    /// The id of its innermost [`SampledFrame`], or zero if that is not known.
    pub frame: u32,
    /// How many threads ran, this one among them. Zero if it was blocked.
    pub running: u32,
    /// Its innermost functions may have returned already.
    pub is_guess: bool,
}

/// The stacks of samples form a tree. Each frame comes once, before what names it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SampledFrame {
    /// Above `outer`.
    pub id: u32,
    /// That of its caller, or zero.
    pub outer: u32,
    pub frame: Frame,
    /// The path of its module. A Python frame has none.
    pub module: String,
}

/// Where the program's Python keeps its state.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Interpreter {
    /// As in `sys.version`.
    pub version: String,
    /// The addresses of the main interpreter, of the type of code objects, and of one of Python's functions.
    pub state: u64,
    pub code_type: u64,
    pub function: u64,
}
