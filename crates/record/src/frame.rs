//! One function on a stack.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Frame {
    /// Without a symbol, the module and the offset.
    pub function: Arc<str>,
    /// Without debug information, the module, and the line is zero.
    pub file: Arc<str>,
    pub line: u32,
}

/// A C++ function's name without its parameters, which a line number makes needless.
pub fn without_parameters(function: &str) -> &str {
    let (name, mut depth) = (function.trim_end_matches(" const"), 0);
    let start = name.rfind(|letter| {
        depth += i32::from(letter == ')') - i32::from(letter == '(');
        depth == 0
    });
    match start {
        Some(start @ 1..) if name.ends_with(')') => &name[..start],
        _ => function,
    }
}

/// `solve (src/main.c:12)`.
impl Display for Frame {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => write!(out, "{} ({})", self.function, self.file),
            line => write!(out, "{} ({}:{line})", self.function, self.file),
        }
    }
}
