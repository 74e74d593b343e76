//! Looks inside a saved launch: what each line does, what would slow it on a GPU, and where it leaves its buffers.
//!
//! `clang` parses the kernel, and `rewrite` makes it count and check itself by a `plan`. `counting` replays that on the
//! device. The `warps` of a sample show what a GPU would do, and `findings` and `lines` are made from what was `measured`.

#![forbid(unsafe_code)]

mod clang;
mod counting;
mod driver_macros;
mod findings;
mod inspector;
mod layout;
mod lines;
mod measured;
mod overruns;
mod own_kernel;
mod peaks;
mod plan;
mod rewrite;
mod verdict;
mod warps;

pub use inspector::{Host, Inspector, Options};
