//! A saved launch: a folder of plain files that is enough to run one kernel alone.
//!
//! The layer writes it, and `replay` reads it. `docs/reference/saved-launch-format.md` describes it.

#![forbid(unsafe_code)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod checks;
mod collection;
mod declarations;
mod element;
mod folder;
mod image;
mod launch;
pub mod options;
mod source;

pub use collection::{Skipped, folders_in};
pub use element::Element;
pub use folder::{Error, Folder, MANIFEST, create_private_file, create_private_folder};
pub use image::{Image, Sampler};
pub use launch::*;
pub use source::Source;
