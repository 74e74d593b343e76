//! What a program was made from, and built with.

mod access;
mod kernel_source;
mod names;
mod tokens;

use std::sync::{Arc, OnceLock};

use record::Access;
use rustc_hash::FxHashMap;

use access::Surroundings;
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
    surroundings: OnceLock<Surroundings>,
}

impl Source {
    pub fn new(text: &[u8]) -> Arc<Self> {
        let kept = if text.len() <= MAX_SOURCE { text } else { &[] };
        Arc::new(Self {
            text: String::from_utf8_lossy(kept).into(),
            ..Self::default()
        })
    }

    pub fn includes_files(&self) -> bool {
        let mut directives = self.text.split('#').skip(1);
        directives.any(|directive| directive.trim_start().starts_with("include"))
    }

    pub fn kernel(&self, name: &str) -> Option<&Definition> {
        let kernels = self.kernels.get_or_init(|| definitions(&self.text));
        kernels.get(name)
    }

    /// What the kernel does through each of its parameters. Empty where that cannot be told.
    pub fn access(&self, name: &str, options: &str) -> Vec<Access> {
        let of = |kernel| {
            let surroundings = self
                .surroundings
                .get_or_init(|| Surroundings::of(&self.text));
            surroundings.access(&self.text, name, kernel, options)
        };
        self.kernel(name).map(of).unwrap_or_default()
    }
}
