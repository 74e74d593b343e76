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

/// The index of the line that defines a kernel. Where a macro hides that, the first that names it.
pub fn line_of_kernel(code: &str, name: &str) -> Option<usize> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut mentions = code.match_indices(name).filter_map(|(at, _)| {
        let (before, after) = (&code[..at], &code[at + name.len()..]);
        let is_in_comment =
            before.rfind("/*") > before.rfind("*/") || before.rfind("//") > before.rfind('\n');
        let is_whole = !before.ends_with(is_word) && !after.starts_with(is_word);
        (is_whole && !is_in_comment).then_some((before, after))
    });
    // A declaration or a call ends before any body begins.
    let defines = |(_, after): &(&str, &str)| {
        let end = after.chars().find(|letter| matches!(letter, '{' | ';'));
        after.trim_start().starts_with('(') && end == Some('{')
    };
    let first = mentions.clone().next();
    let (before, _) = mentions.find(defines).or(first)?;
    Some(before.matches('\n').count())
}
