//! What a kernel was built from.

use std::sync::Arc;

/// A program as it was built.
#[derive(Debug, Default)]
pub struct Program {
    /// A hash of its source or binary and its options, which is the same in every run.
    pub id: u64,
    pub options: String,
    /// What a viewer is given of its source, and the line there of the kernel that holds this. Neither is stored.
    pub source: Arc<str>,
    pub line: u32,
}
