//! The launcher's temporary folder.

use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use record::text::escape_path;
use tempfile::TempDir;

/// A private folder that goes when dropped.
pub fn new_folder() -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("tracy-opencl-");
    if let Some(permissions) = os::private_folder() {
        builder.permissions(permissions);
    }
    let with_room = |folder: TempDir| has_room(folder.path()).map(|()| folder);
    builder.tempdir().and_then(with_room).with_context(|| {
        let parent = escape_path(&std::env::temp_dir());
        format!(
            "cannot make a temporary folder in {parent}; set TMPDIR (on Windows, TMP) to a writable one with room"
        )
    })
}

/// Whether a process could announce itself there.
pub fn has_room(folder: &Path) -> io::Result<()> {
    os::write_file(&tempfile::tempfile_in(folder)?, &[0; 256])
}
