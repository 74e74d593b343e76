//! A program or a library in this process's memory.

use std::ops::Range;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadedModule {
    pub path: PathBuf,
    /// Empty if it was linked without one.
    pub build_id: Vec<u8>,
    /// An address, less this, is the one that the module's file uses.
    pub bias: u64,
    pub addresses: Range<u64>,
}
