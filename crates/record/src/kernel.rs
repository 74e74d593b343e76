//! What a kernel is made of.

use crate::command::{CommandName, Queue};

#[derive(Debug)]
pub struct Kernel<'a> {
    pub name: &'a CommandName,
    /// That of its first launch on a device.
    pub queue: &'a Queue,
    /// All of a short program, or the kernel's part of a long one.
    pub source: &'a str,
    /// The line of the program at which that begins.
    pub source_line: u32,
    pub resources: Resources,
    /// How many work-items a GPU runs in step. Zero on a CPU, and where that is not known.
    pub width: u32,
}

/// What the driver says that a kernel takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Resources {
    /// For each work-group.
    pub local_bytes: Option<u64>,
    /// These are for each work-item.
    pub private_bytes: Option<u64>,
    pub registers: Option<u64>,
    pub spill_bytes: Option<u64>,
}
