//! The launcher's temporary folder.

use anyhow::{Context, Result};
use tempfile::TempDir;

/// A private folder that goes when dropped.
pub fn new_folder() -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder
        .prefix("tracy-opencl-")
        .permissions(os::launch::private_folder());
    builder
        .tempdir()
        .context("cannot make a temporary folder; set TMPDIR to a writable one")
}
