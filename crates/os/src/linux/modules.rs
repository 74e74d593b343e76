//! Finding the other modules of a process.

use std::ffi::{CStr, CString, c_int, c_void};
use std::io::ErrorKind;
#[cfg(target_os = "android")]
use std::os::android::net::SocketAddrExt;
#[cfg(target_os = "linux")]
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::{Path, PathBuf};

use crate::unix::modules::{Module, module_name_at};
use crate::unix::process::text_from_bytes;

pub const HOW_TO_EXPORT: &str = "link the program with -rdynamic (in Rust, -C link-arg=-rdynamic), \
    and build Tracy's client without -fvisibility=hidden";

pub fn is_loader(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b"libOpenCL")
}

pub fn is_privileged() -> bool {
    // SAFETY: `getauxval` has no preconditions.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

impl Module {
    /// The first that exports `symbol`, even if it was opened for one caller alone.
    pub fn exporting(symbol: &str) -> Option<Self> {
        let has_it = |name: &CString| {
            let module = Self::open(name, libc::RTLD_NOLOAD)?;
            if module.symbol(symbol).is_null() {
                // SAFETY: this is the reference that was just taken.
                unsafe { libc::dlclose(module.0) };
                return None;
            }
            Some(module)
        };
        loaded().iter().find_map(has_it)
    }
}

/// The file of the module that this code is in. It takes the dynamic linker's lock.
pub fn own_module_path() -> Option<PathBuf> {
    path_of_module_at(own_module_path as *const c_void)
}

/// For a module that is never unloaded.
pub(super) fn path_of_module_at(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: the module's name lasts.
    let name = unsafe { CStr::from_ptr(module_name_at(address)?) };
    std::fs::canonicalize(text_from_bytes(name.to_bytes().into())).ok()
}

/// The file names of those that define `symbol` themselves.
pub fn modules_defining(symbol: &str) -> Vec<String> {
    let definer = |name: &CString| {
        let module = Module::open(name, libc::RTLD_NOLOAD)?;
        let name = module_name_at(module.symbol(symbol).cast());
        // SAFETY: the name is copied while our reference keeps its module.
        unsafe {
            let path = name.map(|name| CStr::from_ptr(name).to_string_lossy().into_owned());
            libc::dlclose(module.0);
            Some(path?.rsplit('/').next()?.into())
        }
    };
    loaded().iter().filter_map(definer).collect()
}

/// `visit` returns true to stop.
pub(super) fn each_module<F: FnMut(&libc::dl_phdr_info) -> bool>(mut visit: F) {
    unsafe extern "C" fn call<F: FnMut(&libc::dl_phdr_info) -> bool>(
        module: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the linker passes a module, and the closure from below.
        crate::locks::guarded(|| unsafe { (*visit.cast::<F>())(&*module) }).into()
    }
    // SAFETY: the callback takes that closure.
    unsafe { libc::dl_iterate_phdr(Some(call::<F>), (&raw mut visit).cast()) };
}

fn loaded() -> Vec<CString> {
    let mut names = Vec::new();
    each_module(|module| {
        // SAFETY: the linker passes a module with a name.
        names.push(unsafe { CStr::from_ptr(module.dlpi_name) }.into());
        false
    });
    names
}

/// Returns false if any copy of this library in this process has claimed `address` before.
///
/// Static copies share no symbol, so they meet at the name of an abstract socket, which receives
/// nothing. Every release must form that name in the same way.
pub fn claim(address: usize) -> bool {
    // SAFETY: `getauxval` has no preconditions.
    let stack = unsafe { libc::getauxval(libc::AT_RANDOM) } as usize;
    // The stack's address tells equal pids of two containers apart. Hashing keeps both private.
    let mixed =
        (address as u64 ^ (stack as u64).rotate_left(32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let name = format!("tracy-opencl/{}/{:08x}", std::process::id(), mixed >> 32);
    match SocketAddr::from_abstract_name(name).and_then(|name| UnixDatagram::bind_addr(&name)) {
        Ok(socket) => {
            let _ = socket.shutdown(std::net::Shutdown::Both);
            std::mem::forget(socket);
            true
        }
        Err(error) => error.kind() != ErrorKind::AddrInUse,
    }
}
