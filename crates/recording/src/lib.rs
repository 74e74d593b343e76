//! A process's records in a file, and back. `docs/recording-format.md` describes the file.
//!
//! `layout` has the file's outer parts, `fields` what every record is made of, and `encode` and
//! `decode` what each kind holds.

#![forbid(unsafe_code)]
#![cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "only the layer writes")
)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod decode;
#[cfg(target_os = "linux")]
mod encode;
mod fields;
pub mod folder;
mod layout;
mod read;
#[cfg(target_os = "linux")]
mod write;

#[cfg(target_os = "linux")]
pub use encode::ThreadRecorder;
pub use layout::{MAGIC, Origin, ReadError};
pub use read::{Ending, Recording};
#[cfg(target_os = "linux")]
pub use write::Recorder;
