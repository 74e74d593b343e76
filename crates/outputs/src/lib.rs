//! The outputs that are text, and their files.

#![forbid(unsafe_code)]
#![deny(clippy::print_stderr, clippy::print_stdout)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod claim;
mod log_file;
pub mod markdown;
#[cfg(any(target_os = "linux", windows))]
pub mod run_folder;
mod sink;
pub mod terminal;
pub mod timeline;

pub use claim::ClaimedFile;
pub use log_file::LogFile;
pub use sink::Sink;
