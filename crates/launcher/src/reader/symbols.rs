//! Turns addresses into functions, files and lines.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use blazesym::helper::read_elf_build_id;
use blazesym::symbolize::source::{Elf, Source};
use blazesym::symbolize::{CodeInfo, Input, Symbolizer};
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
    file: Option<ModuleFile>,
    /// By address.
    frames: HashMap<u64, Option<Vec<Frame>>>,
}

/// It goes on serving when a new file takes its name.
struct ModuleFile {
    symbolizer: Symbolizer,
    file: File,
    modified: SystemTime,
}

impl Symbols {
    /// The function at that address, after those that were inlined into it. `None` if it has no symbol.
    pub fn frames_at(&mut self, module: &Module, address: u64) -> Option<Vec<Frame>> {
        if self.modules.len() > MAX_MODULES {
            *self = Self::default();
        }
        let new = || Known {
            file: ModuleFile::open(module),
            frames: HashMap::new(),
        };
        let Known { file, frames } = self.modules.entry(module.id).or_insert_with(new);
        let name = || file.as_ref()?.frames_at(&module.path, address);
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

impl ModuleFile {
    fn open(module: &Module) -> Option<Self> {
        let file = File::open(&module.path).ok()?;
        let build_id = read_elf_build_id(&module.path).ok()?.unwrap_or_default();
        let symbolizer = Symbolizer::builder().enable_auto_reload(false).build();
        (*build_id == *module.build_id).then_some(Self {
            symbolizer,
            modified: file.metadata().ok()?.modified().ok()?,
            file,
        })
    }

    fn frames_at(&self, path: &Path, address: u64) -> Option<Vec<Frame>> {
        // A file that is written over in place changes under the symbolizer.
        (self.file.metadata().ok()?.modified().ok()? == self.modified).then_some(())?;
        let source = Source::Elf(Elf {
            debug_syms: !site::is_runtime(path),
            ..Elf::new(path)
        });
        let offset = Input::VirtOffset(address);
        let symbolized = self.symbolizer.symbolize_single(&source, offset).ok()?;
        let symbol = symbolized.into_sym()?;
        let frame = |function: &str, code: Option<&CodeInfo<'_>>| {
            let (file, line) = code
                .and_then(|code| Some((code.to_path(), code.line.filter(|&line| line > 0)?)))
                .unwrap_or((path.into(), 0));
            Frame {
                function: truncated(function, MAX_NAME).into(),
                file: PathBuf::from_iter(file.iter()).to_string_lossy().into(),
                line,
            }
        };
        let mut frames = vec![frame(&symbol.name, symbol.code_info.as_deref())];
        for inlined in &symbol.inlined {
            frames.push(frame(&inlined.name, inlined.code_info.as_ref()));
        }
        frames.reverse();
        Some(frames)
    }
}
