//! Where each version of CPython keeps what we read, in bytes, on 64-bit systems.

use super::lines::Table;

/// These are the same in all of them.
pub const TYPE_OF_OBJECT: u64 = 8;
pub const LENGTH_OF_OBJECT: u64 = 16;
pub const CONTENT_OF_BYTES: u64 = 32;
pub const STATE_OF_TEXT: u64 = 32;
pub const NEXT_THREAD: u64 = 8;

#[derive(Clone, Copy)]
pub struct Layout {
    /// In an interpreter.
    pub first_thread: u64,
    /// In a thread's state: its `pthread_t`, and the pointers that lead to its innermost frame.
    pub thread_id: u64,
    pub to_frame: &'static [u64],
    /// In a frame.
    pub outer: u64,
    pub code: u64,
    pub instruction: u64,
    /// The byte that is 3 in a frame which only marks a call from C.
    pub owner: Option<u64>,
    /// In a code object.
    pub name: u64,
    pub file: u64,
    pub first_line: u64,
    pub lines: u64,
    pub table: Table,
    /// Where an ASCII text begins, and where any other.
    pub text: (u64, u64),
}

const V3_9: Layout = Layout {
    first_thread: 8,
    thread_id: 176,
    to_frame: &[24],
    outer: 24,
    code: 32,
    instruction: 104,
    owner: None,
    name: 112,
    file: 104,
    first_line: 40,
    lines: 120,
    table: Table::Starts,
    text: (48, 72),
};
const V3_10: Layout = Layout {
    instruction: 96,
    table: Table::Ranges,
    ..V3_9
};
const V3_11: Layout = Layout {
    first_thread: 16,
    thread_id: 152,
    to_frame: &[56, 8],
    outer: 48,
    instruction: 56,
    name: 128,
    file: 112,
    first_line: 72,
    lines: 136,
    table: Table::Locations { bytecode: 184 },
    ..V3_9
};
const V3_12: Layout = Layout {
    first_thread: 72,
    thread_id: 136,
    to_frame: &[56, 0],
    outer: 8,
    code: 0,
    owner: Some(70),
    first_line: 68,
    table: Table::Locations { bytecode: 192 },
    text: (40, 56),
    ..V3_11
};
const V3_13: Layout = Layout {
    first_thread: 7344,
    thread_id: 152,
    to_frame: &[72],
    table: Table::Locations { bytecode: 200 },
    ..V3_12
};

impl Layout {
    /// `version` is that of `sys.version`.
    pub fn of(version: &str) -> Option<Self> {
        let minor = version.strip_prefix("3.")?.split('.').next()?;
        match minor {
            _ if version.contains("free-threading") => None,
            "9" => Some(V3_9),
            "10" => Some(V3_10),
            "11" => Some(V3_11),
            "12" => Some(V3_12),
            "13" => Some(V3_13),
            _ => None,
        }
    }
}
