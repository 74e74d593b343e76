//! Where in the program a call was made.

use std::path::PathBuf;
use std::sync::Arc;

use crate::frame::Frame;
use crate::site::{self, Origin};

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

/// The source at a frame, where its file could be read. It comes before the first stack that has that frame.
#[derive(Debug)]
pub struct Code<'a> {
    pub file: &'a str,
    pub line: u32,
    pub text: &'a str,
    /// Its function does nothing but pass the call on.
    pub is_wrapper: bool,
}

/// An executable or a shared library, as it was loaded.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Module {
    /// No other module of the process has it. A file that is rebuilt and loaded again gets a new one.
    pub id: u32,
    pub path: PathBuf,
    /// Empty if it was linked without one.
    pub build_id: Vec<u8>,
}

impl Module {
    /// For an address that has no symbol.
    pub fn bare_frame(&self, address: u64) -> Frame {
        let name = self.path.file_name().unwrap_or_default();
        Frame {
            function: format!("{}+{address:#x}", name.display()).into(),
            file: self.path.to_string_lossy().into(),
            line: 0,
        }
    }
}

/// A stack as the program's thread has found it. Both lists begin with the innermost frame.
#[derive(Debug)]
pub struct RawStack {
    pub id: u32,
    /// The module of each frame, and the address in its file.
    pub native: Vec<(Arc<Module>, u64)>,
    /// They lie outside the native ones.
    pub python: Vec<Frame>,
}

impl RawStack {
    pub fn with_addresses(&self) -> Stack {
        self.named(|module, address| {
            let frame = module.bare_frame(address);
            vec![(Origin::of(&frame, Some(&module.path)), frame)]
        })
    }

    /// `name` gives the function at an address, after those that were inlined into it.
    pub fn named(&self, mut name: impl FnMut(&Module, u64) -> Vec<(Origin, Frame)>) -> Stack {
        let native = (self.native.iter()).flat_map(|(module, address)| name(module, *address));
        let python = (self.python.iter()).map(|frame| (Origin::of(frame, None), frame.clone()));
        let (mut origins, mut frames): (Vec<_>, Vec<_>) = native.chain(python).unzip();
        // A deep library must not crowd out the site.
        let dropped = site::among(&origins).saturating_sub(Stack::MAX_FRAMES / 2);
        origins.drain(..dropped);
        frames.drain(..dropped);
        frames.truncate(Stack::MAX_FRAMES);
        Stack {
            id: self.id,
            frames,
            site: site::among(&origins),
            code: String::new(),
            has_names: false,
        }
    }
}
