//! Keeps the bundled client from reading the kernel's symbols.
//!
//! It samples nothing, so no call stack has a frame in the kernel. Reading them takes a tenth of a
//! second, in which a forked child that calls `exit` moves the file's offset and derails the parser.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_fopen(path: *const c_char, mode: *const c_char) -> *mut libc::FILE {
    // SAFETY: the arguments are those of a call to `fopen`.
    unsafe {
        if CStr::from_ptr(path) == c"/proc/kallsyms" {
            return null_mut();
        }
        libc::fopen64(path, mode)
    }
}
