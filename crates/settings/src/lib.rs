//! What a user asks of a run. The launcher puts it in variables, which the layer and the reader take it from.
//!
//! This code runs inside other people's programs, so it never panics.

#![forbid(unsafe_code)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod boundary;
mod file_pattern;
#[cfg(any(target_os = "linux", windows))]
pub mod job;
mod kernel_filter;
#[cfg(any(target_os = "linux", windows))]
pub mod layer_list;
pub mod parse;
mod saving;
mod variables;

pub use boundary::{Boundary, FrameFilter};
pub use file_pattern::{FilePattern, with_suffix};
pub use kernel_filter::KernelFilter;
pub use saving::{Launches, Saving};
pub use variables::{DEFAULT_PORT, FILE_VARIABLES, LogTarget, Settings};

/// The launcher's file name, and its subcommand that is the reader of one traced process.
pub const LAUNCHER: &str = "tracy-opencl";
pub const READ_COMMAND: &str = "read";
