//! The variables that name the layer to a loader: its list of layers and, for a loader that ignores those, of drivers.
//!
//! Loaders cut both at the first colon, in place, so that children would lose the rest.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tables::layer::FILE_STEM;

const LAYERS: &str = "OPENCL_LAYERS";
pub const VENDORS: &str = "OCL_ICD_VENDORS";
pub const DRIVERS: &str = "OCL_ICD_FILENAMES";
/// With `0`, the layer is not named among the drivers.
const AS_DRIVER: &str = "TRACY_OPENCL_AS_DRIVER";

struct List {
    variable: &'static str,
    spare_copy: &'static str,
    /// Only the first entry survives a cut that is not undone.
    has_ours_first: bool,
}

const LISTS: [List; 2] = [
    List {
        variable: LAYERS,
        spare_copy: "TRACY_OPENCL_LAYERS",
        has_ours_first: true,
    },
    // A process that cannot load the layer, such as a 32-bit one, must not cost its children their driver.
    List {
        variable: DRIVERS,
        spare_copy: "TRACY_OPENCL_DRIVERS",
        has_ours_first: false,
    },
];

/// Each with its value, or with none if it is to be removed.
pub type Variables = Vec<(&'static str, Option<OsString>)>;

/// Those that load `layer` beside the user's own layers and drivers. Another copy of `layer` is dropped.
pub fn with_layer(layer: &Path) -> Variables {
    let variables = |list: &List| {
        let mut all = others_in(list.variable);
        let at = if list.has_ours_first { 0 } else { all.len() };
        let is_refused = std::env::var_os(AS_DRIVER).is_some_and(|its| its == "0");
        if list.variable != DRIVERS || !is_refused && (!all.is_empty() || vendor_file().is_none()) {
            all.insert(at, layer.into());
        }
        let spare = joined(&all).filter(|_| all.len() > 1);
        [(list.variable, joined(&all)), (list.spare_copy, spare)]
    };
    LISTS.iter().flat_map(variables).collect()
}

/// The `.icd` file that `OCL_ICD_VENDORS` names, if it does.
///
/// ocl-icd 2.3.5 then finds no platform if it has also loaded one of [`DRIVERS`]. A loader that ignores layers
/// takes only a folder there, so it would have no driver to trace.
pub fn vendor_file() -> Option<PathBuf> {
    let vendors = PathBuf::from(std::env::var_os(VENDORS)?);
    (vendors.extension()? == "icd").then_some(vendors)
}

/// Those that load only the user's own.
pub fn without_layer() -> Variables {
    let variables = |list: &List| {
        let others = joined(&others_in(list.variable));
        [(list.variable, others), (list.spare_copy, None)]
    };
    LISTS.iter().flat_map(variables).collect()
}

/// Undoes a loader's cut. Call it each time a loader takes the layer as one.
pub fn restore_layers() {
    restore(&LISTS[0]);
}

/// The same, each time a loader takes the layer for a driver. At any other time, the program may have shortened the list.
pub fn restore_drivers() {
    restore(&LISTS[1]);
}

fn restore(list: &List) {
    if let Some(current) = std::env::var_os(list.variable)
        && let Some(whole) = std::env::var_os(list.spare_copy)
        && let Some(rest) = (whole.as_encoded_bytes()).strip_prefix(current.as_encoded_bytes())
        && !current.is_empty()
        && rest.starts_with(b":")
    {
        os::replace_variable(list.variable, &whole);
    }
}

pub fn has_layer() -> bool {
    let all = std::env::var_os(LAYERS).unwrap_or_default();
    std::env::split_paths(&all).any(|path| path.file_stem() == Some(FILE_STEM.as_ref()))
}

/// The entries of that list, but for the layer.
pub fn others_in(variable: &str) -> Vec<PathBuf> {
    let all = std::env::var_os(variable).unwrap_or_default();
    let is_other = |path: &PathBuf| {
        !path.as_os_str().is_empty() && path.file_stem() != Some(FILE_STEM.as_ref())
    };
    std::env::split_paths(&all).filter(is_other).collect()
}

fn joined(paths: &[PathBuf]) -> Option<OsString> {
    std::env::join_paths(paths)
        .ok()
        .filter(|list| !list.is_empty())
}
