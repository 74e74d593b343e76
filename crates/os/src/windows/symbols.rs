//! Functions and lines from a module's PDB file, or from the DWARF and the symbols that MinGW leaves in it.
//!
//! Files are read and not mapped, since Windows lets nobody replace a file that is mapped.

use std::borrow::Cow;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use addr2line::gimli::{Dwarf, EndianRcSlice, LittleEndian, SectionId};
use object::{Object, ObjectSection, ObjectSymbol, SectionKind};
use pdb_addr2line::pdb::PDB;
use pdb_addr2line::{ContextPdbData, TypeFormatterFlags};

use super::image::build_id_of;
pub use crate::symbol::Symbol;

pub struct SymbolFile {
    pdb: Option<pdb_addr2line::Context<'static, 'static>>,
    dwarf: Option<addr2line::Context<EndianRcSlice<LittleEndian>>>,
    /// Each function's start, ascending.
    names: Vec<(u64, String)>,
    /// DWARF and the symbols count from here.
    base: u64,
}

impl SymbolFile {
    /// `None` if the file is not the one that was loaded.
    pub fn open(path: &Path, build_id: &[u8], with_lines: bool) -> Option<Self> {
        let bytes = std::fs::read(path)
            .ok()
            .filter(|bytes| build_id_of(bytes).as_deref() == Some(build_id))?;
        let file = object::File::parse(&*bytes).ok()?;
        let is_code = |symbol: &object::Symbol<'_, '_>| {
            let section = symbol
                .section_index()
                .and_then(|index| file.section_by_index(index).ok());
            section.is_some_and(|section| section.kind() == SectionKind::Text)
        };
        let named = |symbol: object::Symbol<'_, '_>| {
            let name = symbol.name().ok().filter(|name| !name.starts_with('.'))?;
            Some((symbol.address(), name.to_owned()))
        };
        let mut names = Vec::from_iter(file.symbols().filter(is_code).filter_map(named));
        names.sort();
        Some(Self {
            pdb: with_lines.then(|| open_pdb(&file, path)).flatten(),
            dwarf: with_lines.then(|| open_dwarf(&file)).flatten(),
            names,
            base: file.relative_address_base(),
        })
    }

    /// The function at that address, after those that were inlined into it.
    pub fn at(&self, address: u64) -> Option<Vec<Symbol>> {
        let by_name = || {
            Some(vec![Symbol {
                function: self.name_at(address)?,
                line: None,
            }])
        };
        let with_lines = self.in_pdb(address).or_else(|| self.in_dwarf(address));
        with_lines.filter(|all| !all.is_empty()).or_else(by_name)
    }

    fn in_pdb(&self, address: u64) -> Option<Vec<Symbol>> {
        let found = self.pdb.as_ref()?.find_frames(address as u32).ok()??;
        let symbol = |frame: pdb_addr2line::Frame<'_>| {
            let line = frame.file.map(|file| PathBuf::from(&*file)).zip(frame.line);
            Some(Symbol {
                function: frame.function?,
                line,
            })
        };
        found.frames.into_iter().map(symbol).collect()
    }

    fn in_dwarf(&self, address: u64) -> Option<Vec<Symbol>> {
        let frames = self.dwarf.as_ref()?.find_frames(self.base + address);
        let (mut frames, mut all) = (frames.skip_all_loads().ok()?, Vec::new());
        while let Some(frame) = frames.next().ok()? {
            let function = frame
                .function
                .and_then(|name| Some(name.demangle().ok()?.into()));
            all.push(Symbol {
                function: function.or_else(|| self.name_at(address))?,
                line: frame
                    .location
                    .and_then(|its| its.file.map(PathBuf::from).zip(its.line)),
            });
        }
        Some(all)
    }

    fn name_at(&self, address: u64) -> Option<String> {
        let after = self
            .names
            .partition_point(|(start, _)| *start <= self.base + address);
        let (_, name) = self.names.get(after.checked_sub(1)?)?;
        Some(addr2line::demangle_auto(Cow::from(name), None).into())
    }
}

/// It lies where the linker wrote it, or beside the module.
fn open_pdb(
    module: &object::File<'_>,
    path: &Path,
) -> Option<pdb_addr2line::Context<'static, 'static>> {
    let wanted = module.pdb_info().ok()??;
    let written = PathBuf::from(&*String::from_utf8_lossy(wanted.path()));
    let open = |path: PathBuf| {
        let mut pdb = PDB::open(Cursor::new(std::fs::read(path).ok()?)).ok()?;
        (pdb.pdb_information().ok()?.guid.to_bytes_le() == wanted.guid()).then_some(pdb)
    };
    let pdb = [path.with_file_name(written.file_name()?), written]
        .into_iter()
        .find_map(open)?;
    // Its context borrows it, and is kept for about as long as the reader lives.
    let data = Box::leak(Box::new(ContextPdbData::try_from_pdb(pdb).ok()?));
    let plain = TypeFormatterFlags::default() | TypeFormatterFlags::NO_ARGUMENTS;
    data.make_context_with_formatter_flags(plain).ok()
}

fn open_dwarf(
    module: &object::File<'_>,
) -> Option<addr2line::Context<EndianRcSlice<LittleEndian>>> {
    let section = |id: SectionId| {
        let bytes = module
            .section_by_name(id.name())
            .and_then(|section| section.data().ok());
        Ok::<_, ()>(EndianRcSlice::new(
            Rc::from(bytes.unwrap_or_default()),
            LittleEndian,
        ))
    };
    addr2line::Context::from_dwarf(Dwarf::load(section).ok()?).ok()
}
