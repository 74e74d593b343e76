//! What a module's file says of an address.

use std::path::PathBuf;

pub struct Symbol {
    pub function: String,
    /// With its file.
    pub line: Option<(PathBuf, u32)>,
}
