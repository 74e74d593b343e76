//! The variables that put the layer into a program.
//!
//! Loaders cut OPENCL_LAYERS at its first colon, in place, so that children would lose the rest.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tables::layer::FILE_STEM;

const LAYERS: &str = "OPENCL_LAYERS";
const SPARE_COPY: &str = "TRACY_OPENCL_LAYERS";
const PRELOAD: &str = "LD_PRELOAD";

/// Each with its value, or with none if it is to be removed.
pub type Variables = Vec<(&'static str, Option<OsString>)>;

/// Those that load `layer` beside the user's own layers. Another copy of `layer` is dropped.
pub fn with_layer(layer: &Path) -> Variables {
    // Only the first entry survives a cut that is not undone.
    let all = Vec::from_iter([layer.into()].into_iter().chain(other_layers()));
    let spare = joined(&all).filter(|_| all.len() > 1);
    vec![(LAYERS, joined(&all)), (SPARE_COPY, spare)]
}

/// What preloads `shim` after the user's own libraries, one of which may have to come first.
pub fn with_shim(shim: &Path) -> Variables {
    let mut all = entries_of(PRELOAD);
    all.retain(|entry| entry != shim);
    all.push(shim.into());
    vec![(PRELOAD, joined(&all))]
}

/// Those that load only the user's own layers. The shim then does nothing.
pub fn without_layer() -> Variables {
    vec![
        (LAYERS, joined(&Vec::from_iter(other_layers()))),
        (SPARE_COPY, None),
    ]
}

/// Undoes a loader's cut. Call it each time a loader takes the layer.
pub fn restore() {
    if let Some(current) = std::env::var_os(LAYERS)
        && let Some(whole) = std::env::var_os(SPARE_COPY)
        && let Some(rest) = (whole.as_encoded_bytes()).strip_prefix(current.as_encoded_bytes())
        && !current.is_empty()
        && rest.starts_with(b":")
    {
        os::replace_variable(LAYERS, &whole);
    }
}

pub fn has_layer() -> bool {
    entries_of(LAYERS).iter().any(|path| is_layer(path))
}

pub fn entries_of(variable: &str) -> Vec<PathBuf> {
    let all = std::env::var_os(variable).unwrap_or_default();
    Vec::from_iter(std::env::split_paths(&all).filter(|path| !path.as_os_str().is_empty()))
}

fn other_layers() -> impl Iterator<Item = PathBuf> {
    entries_of(LAYERS)
        .into_iter()
        .filter(|path| !is_layer(path))
}

fn is_layer(path: &Path) -> bool {
    path.file_stem() == Some(FILE_STEM.as_ref())
}

fn joined(paths: &[PathBuf]) -> Option<OsString> {
    std::env::join_paths(paths)
        .ok()
        .filter(|list| !list.is_empty())
}
