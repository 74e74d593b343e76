//! The modules that are loaded, and what their headers say.

use std::ffi::{OsString, c_void};
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::LibraryLoader::GetModuleFileNameW;
use windows_sys::Win32::System::ProcessStatus::K32EnumProcessModules;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::modules::{Module, keep_loaded};
pub use crate::loaded_module::LoadedModule;

pub const HOW_TO_EXPORT: &str = "include TracyOpenCL.h in a file that has Tracy's headers on its include path, or \
    build Tracy's client as a DLL";

const HEADERS_BYTES: usize = 4096;
const MAX_MODULES: usize = 2048;

fn number(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

/// From the PE signature on.
fn headers_of(image: &[u8]) -> Option<&[u8]> {
    image.get(number(image, 0x3c)?..)
}

/// The time of linking, the size and the checksum. They are the same in the file and in memory.
pub(super) fn build_id_of(image: &[u8]) -> Option<Vec<u8>> {
    let headers = headers_of(image)?;
    Some(
        [
            headers.get(8..12)?,
            headers.get(80..84)?,
            headers.get(88..92)?,
        ]
        .concat(),
    )
}

impl LoadedModule {
    /// `None` if it has been unloaded meanwhile.
    pub(super) fn new(start: u64, path: PathBuf) -> Option<Self> {
        let mut first = vec![0_u8; HEADERS_BYTES];
        // SAFETY: the buffer has that size, and the call checks the address.
        unsafe {
            ReadProcessMemory(
                GetCurrentProcess(),
                start as _,
                first.as_mut_ptr().cast(),
                first.len(),
                null_mut(),
            )
        };
        let size = number(headers_of(&first)?, 80).filter(|&size| size > 0)?;
        Some(Self {
            path,
            build_id: build_id_of(&first)?,
            bias: start,
            addresses: start..start + size as u64,
        })
    }

    /// The program comes first.
    pub(super) fn all() -> Vec<Self> {
        let (mut starts, mut needed, mut path) =
            (vec![null_mut(); MAX_MODULES], 0, vec![0; 1 << 15]);
        let room = size_of_val(&starts[..]) as u32;
        // SAFETY: the list has that size.
        unsafe {
            K32EnumProcessModules(GetCurrentProcess(), starts.as_mut_ptr(), room, &mut needed)
        };
        starts.truncate(needed as usize / size_of::<usize>());
        let module = |start: *mut c_void| {
            // SAFETY: the buffer has that size, and the call checks the module.
            let length = unsafe { GetModuleFileNameW(start, path.as_mut_ptr(), path.len() as u32) };
            Self::new(
                start as u64,
                OsString::from_wide(&path[..length as usize]).into(),
            )
        };
        starts.into_iter().filter_map(module).collect()
    }

    /// It stays loaded from now on. Only its headers and its constants may be read.
    fn image(&self) -> &'static [u8] {
        keep_loaded(self.bias as _);
        // SAFETY: all of a module is mapped.
        unsafe {
            std::slice::from_raw_parts(self.bias as _, (self.addresses.end - self.bias) as usize)
        }
    }

    /// Whether its constants hold that text.
    pub fn mentions(&self, text: &str) -> bool {
        const EXECUTE_READ_WRITE: usize = 0xe000_0000;
        const READ: usize = 0x4000_0000;
        let (image, text) = (self.image(), text.as_bytes());
        let has_it = || {
            let headers = headers_of(image)?;
            let (count, optional) = (number(headers, 6)? & 0xffff, number(headers, 20)? & 0xffff);
            let sections = headers.get(24 + optional..)?.chunks(40).take(count);
            let mut constants = sections.filter_map(|section| {
                (number(section, 36)? & EXECUTE_READ_WRITE == READ).then_some(())?;
                image
                    .get(number(section, 12)?..)?
                    .get(..number(section, 8)?)
            });
            constants.find(|bytes| bytes.windows(text.len()).any(|its| its == text))
        };
        has_it().is_some()
    }

    /// Gives the addresses of the functions that it exports itself. It stays loaded from now on.
    ///
    /// `GetProcAddress` could start a module that is still being loaded.
    pub fn exports(&self) -> impl Fn(&str) -> Option<usize> {
        let image = self.image();
        move |name| {
            let headers = headers_of(image)?;
            let (table, size) = (
                number(headers, 136).filter(|&at| at > 0)?,
                number(headers, 140)?,
            );
            let entry = |list, at| number(image, number(image, table + list)? + at);
            let is_named = |index: &usize| {
                let rest = entry(32, 4 * index)
                    .and_then(|at| image.get(at..)?.strip_prefix(name.as_bytes()));
                rest.is_some_and(|rest| rest.starts_with(&[0]))
            };
            let index = (0..number(image, table + 24)?).find(is_named)?;
            let function = entry(28, 4 * (entry(36, 2 * index)? & 0xffff))?;
            // An address within the table names a function of another module.
            (!(table..table + size).contains(&function)).then_some(self.bias as usize + function)
        }
    }

    fn has_symbol(&self, name: &str) -> Option<Module> {
        Some(Module::at(self.bias)).filter(|module| !module.symbol(name).is_null())
    }
}

impl Module {
    /// The first DLL that exports `symbol`. What the program itself exports may be gone before the layer hears of an exit.
    pub fn exporting(symbol: &str) -> Option<Self> {
        let all = LoadedModule::all();
        let found = all
            .iter()
            .skip(1)
            .find(|its| its.has_symbol(symbol).is_some())?;
        keep_loaded(found.bias as _);
        found.has_symbol(symbol)
    }
}

/// The file names of those that define `symbol`.
pub fn modules_defining(symbol: &str) -> Vec<String> {
    let all = LoadedModule::all();
    let defining = all.iter().filter(|its| its.has_symbol(symbol).is_some());
    Vec::from_iter(defining.filter_map(|its| Some(its.path.file_name()?.to_string_lossy().into())))
}

/// The file of the module that this code is in.
pub fn own_module_path() -> Option<PathBuf> {
    let is_ours = |its: &LoadedModule| {
        its.addresses
            .contains(&(own_module_path as *const () as u64))
    };
    Some(LoadedModule::all().into_iter().find(is_ours)?.path)
}

/// A wheel adds a hash to the name of its own.
pub fn is_loader(file: &Path) -> bool {
    let name = file
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    // Intel's compiler is `opencl-clang64.dll`.
    let (stem, hash) = name.split_once('-').unwrap_or((&name, ""));
    stem == "opencl" && hash.chars().all(|its| its.is_ascii_hexdigit())
}
