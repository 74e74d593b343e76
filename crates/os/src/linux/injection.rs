//! The layer is never loaded by force here. The [shim](super::shim) opens it for a loader that does not.

use std::path::{Path, PathBuf};

use super::unwind::LoadedModule;

pub fn reason(_layer: &Path, _program: Option<&Path>) -> Option<&'static str> {
    None
}

pub fn watch_loaders(_on_loader: fn(&LoadedModule)) {}

pub fn follow_children(_layer: &Path) {}

pub fn own_file() -> Option<PathBuf> {
    None
}
