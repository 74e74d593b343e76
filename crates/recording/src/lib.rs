//! A process's records in a file, and back. `docs/recording-format.md` describes the file.
//!
//! `layout` has the file's outer parts, `fields` what every record is made of, and `encode` and
//! `decode` what each kind holds.

#![forbid(unsafe_code)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod decode;
mod encode;
mod fields;
pub mod folder;
mod layout;
mod read;
mod write;

pub use encode::ThreadRecorder;
pub use layout::{MAGIC, Origin, ReadError};
pub use read::{Ending, Recording};
pub use write::Recorder;
