//! What a library's constants tell of it as an OpenCL loader. Asking it would start every driver.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoaderKind {
    WithLayers,
    WithoutLayers,
    /// A driver, or a wrapper that hands calls on to a loader. Diverting it would trace its own calls too.
    NoLoader,
}

impl LoaderKind {
    pub fn of(mentions: impl Fn(&str) -> bool) -> Self {
        if mentions("OPENCL_LAYERS") {
            Self::WithLayers
        } else if mentions("clIcdGetPlatformIDsKHR") && !mentions("FULL_PROFILE") {
            Self::WithoutLayers
        } else {
            Self::NoLoader
        }
    }

    pub fn of_file(file: &Path) -> Self {
        let bytes = std::fs::read(file).unwrap_or_default();
        Self::of(|text| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
    }
}
