//! What a program was made from, and built with.

mod kernel_source;
mod names;

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use kernel_source::{Definition, definitions};
pub use names::{Name, Names};

/// Of a longer source, only the hash is kept.
const MAX_SOURCE: usize = 16 << 20;

#[derive(Clone, Default)]
pub struct Program {
    /// Of all that it has been made from and built with.
    pub hash: u64,
    pub options: String,
    pub source: Arc<Source>,
    /// The same before any build, which starts from here again.
    pub unbuilt: u64,
    /// Whether a build compiles it. Loading a binary again is the fix for that.
    pub needs_compiler: bool,
}

#[derive(Default)]
pub struct Source {
    pub text: Arc<str>,
    kernels: OnceLock<FxHashMap<String, Definition>>,
}

impl Source {
    pub fn new(text: &[u8]) -> Arc<Self> {
        let kept = if text.len() <= MAX_SOURCE { text } else { &[] };
        let (text, kernels) = (String::from_utf8_lossy(kept).into(), OnceLock::new());
        Arc::new(Self { text, kernels })
    }

    pub fn includes_files(&self) -> bool {
        let mut directives = self.text.split('#').skip(1);
        directives.any(|directive| directive.trim_start().starts_with("include"))
    }

    pub fn kernel(&self, name: &str) -> Option<&Definition> {
        let kernels = self.kernels.get_or_init(|| definitions(&self.text));
        kernels.get(name)
    }
}
