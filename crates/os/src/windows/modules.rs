//! The modules of a process. Whatever asks the loader takes its lock, so none of ours may be held.

use std::ffi::{CString, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{ERROR_ALREADY_EXISTS, GetLastError, HMODULE};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
    GetProcAddress, LoadLibraryW,
};
use windows_sys::Win32::System::Threading::CreateMutexA;

/// Stops `FreeLibrary` from unmapping the module that holds `code`.
pub fn keep_loaded(code: *const c_void) {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: with these flags the call takes any address, and runs no new code.
    unsafe {
        GetModuleHandleExW(
            flags,
            std::ptr::without_provenance(code.addr()),
            &mut null_mut(),
        )
    };
}

/// A module that stays loaded.
pub struct Module(HMODULE);

impl Module {
    pub fn load(path: &Path) -> Option<Self> {
        let path = super::handles::wide(path);
        // SAFETY: the path is terminated.
        let module = unsafe { LoadLibraryW(path.as_ptr()) };
        (!module.is_null()).then_some(Self(module))
    }

    /// One that is loaded already, and may not stay so.
    #[cfg(feature = "layer")]
    pub(super) fn at(start: u64) -> Self {
        Self(start as _)
    }

    /// Null if it has none of that name.
    pub fn symbol(&self, name: &str) -> *const () {
        let name = CString::new(name).unwrap_or_default();
        // SAFETY: the module is open, and the name terminated.
        unsafe { GetProcAddress(self.0, name.as_ptr().cast()) }.map_or(null(), |found| found as _)
    }
}

/// Returns false if any copy of this library in this process has claimed `address` before.
///
/// Static copies share no symbol, so they meet at the name of a mutex. Every release must form
/// that name in the same way.
pub fn claim(address: usize) -> bool {
    // Hashing keeps the address private.
    let mixed = (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
    let name = format!("Local\\tracy-opencl/{}/{mixed:08x}\0", std::process::id());
    // SAFETY: the name is terminated. The mutex lasts as long as the process.
    unsafe {
        CreateMutexA(null(), 0, name.as_ptr()).is_null() || GetLastError() != ERROR_ALREADY_EXISTS
    }
}

/// LeakSanitizer does not run here.
#[derive(Clone, Copy)]
pub struct LeakChecker;

impl LeakChecker {
    pub fn find() -> Self {
        Self
    }

    pub fn exempting(self, work: impl FnOnce()) {
        work();
    }
}
