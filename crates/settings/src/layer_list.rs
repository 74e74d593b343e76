//! `OPENCL_LAYERS`, which ocl-icd 2.3.1 cuts at the first colon, in place, so that children lose the other layers.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use tables::layer::FILE_STEM;

const LAYERS: &str = "OPENCL_LAYERS";
const SPARE_COPY: &str = "TRACY_OPENCL_LAYERS";

/// The variables that load `layer` beside the user's own layers. Another copy of `layer` is dropped.
///
/// Ours goes first, so that it survives the cut and can [`restore`] the rest.
pub fn with_layer(layer: &Path) -> [(&'static str, Option<OsString>); 2] {
    let mut list = layer.as_os_str().to_owned();
    for other in std::env::split_paths(&std::env::var_os(LAYERS).unwrap_or_default()) {
        if !other.as_os_str().is_empty() && other.file_stem() != layer.file_stem() {
            list.extend([OsStr::new(":"), other.as_os_str()]);
        }
    }
    let spare = (list != layer.as_os_str()).then(|| list.clone());
    [(LAYERS, Some(list)), (SPARE_COPY, spare)]
}

/// The variables that load only the user's own layers.
pub fn without_layer() -> [(&'static str, Option<OsString>); 2] {
    let all = std::env::var_os(LAYERS).unwrap_or_default();
    let others =
        std::env::split_paths(&all).filter(|layer| layer.file_stem() != Some(FILE_STEM.as_ref()));
    let list = std::env::join_paths(others).unwrap_or_default();
    let list = (!list.is_empty()).then_some(list);
    [(LAYERS, list), (SPARE_COPY, None)]
}

/// Undoes the loader's cut. Call it each time the loader initializes the layer.
pub fn restore() {
    let (Some(current), Some(whole)) = (std::env::var_os(LAYERS), std::env::var_os(SPARE_COPY))
    else {
        return;
    };
    let current = current.as_encoded_bytes();
    let rest = whole.as_encoded_bytes().strip_prefix(current);
    if !current.is_empty() && rest.is_some_and(|rest| rest.starts_with(b":")) {
        os::replace_variable(LAYERS, &whole);
    }
}
