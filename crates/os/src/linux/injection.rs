//! Variables reach every loader here that can be reached at all, so the layer is never loaded by force.

use std::path::Path;

use super::unwind::LoadedModule;

pub fn reason(_layer: &Path) -> Option<&'static str> {
    None
}

pub fn watch_loaders(_on_loader: fn(&LoadedModule)) {}

pub fn follow_children(_layer: &Path) {}

pub fn own_file() -> Option<std::path::PathBuf> {
    None
}
