//! Where in the program a call was made.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Stack {
    /// Above zero.
    pub id: u32,
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// The index of the innermost frame that is the user's own.
    pub site: usize,
    /// The site's line of source, where its file could be read.
    pub code: String,
    pub has_names: bool,
}

impl Stack {
    pub const MAX_FRAMES: usize = 96;

    pub fn site(&self) -> Option<&Frame> {
        self.frames.get(self.site)
    }

    /// A line for each of at most `limit` frames, from the site outwards.
    pub fn lines(&self, limit: usize) -> String {
        let frames = self.frames.iter().skip(self.site).take(limit);
        frames.map(Frame::to_string).collect::<Vec<_>>().join("\n")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Frame {
    /// Without a symbol, the module and the offset.
    pub function: Arc<str>,
    /// Without debug information, the module, and the line is zero.
    pub file: Arc<str>,
    pub line: u32,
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
