//! What the layer and the launcher share: the settings, and the outputs that are text.
//!
//! This code runs inside other people's programs, so it never panics, and prints only through
//! [`os::say`], which survives a closed stderr. None of it may be used in a forked child.

#![forbid(unsafe_code)]
#![deny(clippy::print_stderr, clippy::print_stdout)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod claim;
#[cfg(target_os = "linux")]
pub mod job;
pub mod log;
pub mod markdown;
mod reporter;
pub mod run_folder;
pub mod settings;
mod sink;
pub mod terminal;
pub mod timeline;

pub use claim::{ClaimError, ClaimedFile};
pub use reporter::Reporter;
pub use settings::{FilePattern, KernelFilter, Settings};
pub use sink::Sink;
