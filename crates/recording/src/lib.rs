//! A process's records as bytes, and back. `docs/reference/recording-format.md` describes them.
//!
//! `schema` says what each kind of record holds, in the form that `fields` gives it. A traced process sends
//! records through a `channel` to its reader, which puts them in the chunks of `layout`. `replay` reads those,
//! as they come or from a file.

#![forbid(unsafe_code)]
#![cfg_attr(
    not(any(target_os = "linux", windows)),
    allow(dead_code, reason = "only the layer records")
)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[cfg(any(target_os = "linux", windows))]
pub mod channel;
mod fields;
pub mod folder;
mod keep_last;
mod layout;
mod read;
mod recorder;
mod replay;
mod schema;
mod write;

pub use layout::{MAGIC, Origin, ReadError};
pub use read::Recording;
pub use recorder::Recorder;
pub use replay::{Ending, Replay};
pub use write::RecordingFile;
