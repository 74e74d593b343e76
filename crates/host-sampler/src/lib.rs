//! Samples the threads of a traced program, from its reader.
//!
//! The program is never stopped, and gets no signal. The system tells where a blocked thread is, and
//! takes a snapshot of a running one. Where it refuses that, `guess` makes what it can of the stack's contents.

#![forbid(unsafe_code)]

mod guess;
mod image;
mod machine;
mod memory;
mod modules;
mod pace;
mod python;
mod sampler;
mod stacks;
mod threads;
mod unwind;

pub use modules::Place;
pub use pace::Pace;
pub use sampler::{Caller, Sample, Sampler};
pub use stacks::Stack;
