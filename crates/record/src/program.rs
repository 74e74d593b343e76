//! What a kernel was built from.

use std::sync::Arc;

use crate::time::HostTime;

/// A program as it was built.
#[derive(Debug, Default)]
pub struct Program {
    /// A hash of its source or binary and its options, which is the same in every run.
    pub id: u64,
    pub options: String,
    /// For each parameter of the kernel that holds this. Empty where its source does not tell.
    pub access: Vec<Access>,
    /// What a viewer is given of its source, and the line there of the kernel that holds this. Neither is stored.
    pub source: Arc<str>,
    pub line: u32,
}

numbered! {
    /// What a command does to some memory. Each may do more than the one before.
    pub enum Access {
        Reads,
        /// No write was found, but one may be hidden.
        ProbablyReads,
        Unknown,
        Writes,
    }
}

/// What the thread's next call has built.
#[derive(Debug)]
pub struct ProgramText<'a> {
    /// As in [`Program`].
    pub id: u64,
    /// A hash of its source or binary alone.
    pub hash: u64,
    /// Empty for a binary, and for a source of more than [`ProgramText::MAX_BYTES`].
    pub source: &'a str,
}

impl ProgramText<'_> {
    pub const MAX_BYTES: usize = 250 << 10;
}

/// A build that the driver's cache did not serve.
#[derive(Debug)]
pub struct CacheMiss<'a> {
    /// When its call began.
    pub began: HostTime,
    /// The cache is switched off by this setting, or else was filled in this folder.
    pub is_off: bool,
    pub cache: &'a str,
}
