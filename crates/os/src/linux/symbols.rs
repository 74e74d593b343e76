//! Functions and lines from an ELF file.

use std::fs::File;
use std::path::Path;
use std::time::SystemTime;

use blazesym::helper::read_elf_build_id;
use blazesym::symbolize::source::{Elf, Source};
use blazesym::symbolize::{CodeInfo, Input, Symbolizer};

pub use crate::symbol::Symbol;

/// It goes on serving when a new file takes its name.
pub struct SymbolFile {
    symbolizer: Symbolizer,
    source: Source<'static>,
    file: File,
    modified: SystemTime,
}

impl SymbolFile {
    /// `None` if the file is not the one that was loaded.
    pub fn open(path: &Path, build_id: &[u8], with_lines: bool) -> Option<Self> {
        let file = File::open(path).ok()?;
        (*read_elf_build_id(&path).ok()?.unwrap_or_default() == *build_id).then_some(Self {
            symbolizer: Symbolizer::builder().enable_auto_reload(false).build(),
            source: Source::Elf(Elf {
                debug_syms: with_lines,
                ..Elf::new(path)
            }),
            modified: file.metadata().ok()?.modified().ok()?,
            file,
        })
    }

    /// The function at that address, after those that were inlined into it.
    pub fn at(&self, address: u64) -> Option<Vec<Symbol>> {
        // A file that is written over in place changes under the symbolizer.
        (self.file.metadata().ok()?.modified().ok()? == self.modified).then_some(())?;
        let found = self
            .symbolizer
            .symbolize_single(&self.source, Input::VirtOffset(address));
        let outer = found.ok()?.into_sym()?;
        let symbol = |function: &str, code: Option<&CodeInfo<'_>>| Symbol {
            function: function.into(),
            line: code.and_then(|code| Some((code.to_path().into(), code.line?))),
        };
        let inlined = outer
            .inlined
            .iter()
            .rev()
            .map(|its| symbol(&its.name, its.code_info.as_ref()));
        Some(
            inlined
                .chain([symbol(&outer.name, outer.code_info.as_deref())])
                .collect(),
        )
    }
}
