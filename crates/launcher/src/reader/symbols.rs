//! Turns addresses into functions, files and lines.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use os::symbols::{Symbol, SymbolFile};
use record::site::{self, Origin};
use record::text::truncated;
use record::{Frame, Module, RawStack, Stack};

const MAX_NAME: usize = 500;
/// Each holds its debug information in memory.
const MAX_MODULES: usize = 128;

#[derive(Default)]
pub struct Symbols {
    /// By id.
    modules: HashMap<u32, Known>,
}

struct Known {
    /// `None` if the file is not the one that was loaded.
    file: Option<SymbolFile>,
    /// By address.
    frames: HashMap<u64, Option<Vec<Frame>>>,
}

impl Symbols {
    /// The function at that address, after those that were inlined into it. `None` if it has no symbol.
    pub fn frames_at(&mut self, module: &Module, address: u64) -> Option<Vec<Frame>> {
        if self.modules.len() > MAX_MODULES {
            *self = Self::default();
        }
        let new = || Known {
            file: SymbolFile::open(
                &module.path,
                &module.build_id,
                !site::is_runtime(&module.path),
            ),
            frames: HashMap::new(),
        };
        let Known { file, frames } = self.modules.entry(module.id).or_insert_with(new);
        let name = || {
            let symbols = file.as_ref()?.at(address)?.into_iter();
            Some(symbols.map(|symbol| frame(symbol, &module.path)).collect())
        };
        frames.entry(address).or_insert_with(name).clone()
    }

    pub fn name(&mut self, raw: &RawStack) -> Stack {
        let stack = raw.named(|module, address| {
            let named = self.frames_at(module, address);
            let all = named.unwrap_or_else(|| vec![module.bare_frame(address)]);
            let with_origin = |frame| (Origin::of(&frame, Some(&module.path)), frame);
            all.into_iter().map(with_origin).collect()
        });
        Stack {
            has_names: true,
            ..stack
        }
    }
}

fn frame(symbol: Symbol, module: &Path) -> Frame {
    let line = symbol.line.filter(|&(_, line)| line > 0);
    let (file, line) = line.unwrap_or((module.into(), 0));
    Frame {
        function: truncated(&symbol.function, MAX_NAME).into(),
        file: PathBuf::from_iter(file.iter()).to_string_lossy().into(),
        line,
    }
}
