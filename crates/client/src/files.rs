//! Decides which files the client can read.
//!
//! It samples nothing, so no call stack has a frame in the kernel. Reading the kernel's symbols takes a
//! tenth of a second, in which a forked child that calls `exit` moves the file's offset and derails the parser.
//!
//! A viewer may ask the client for any path, as a source file.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use os::locks::{guarded, lock};

static SERVED: Mutex<Option<BTreeMap<String, Arc<str>>>> = Mutex::new(None);

/// From now on a viewer gets only the texts that [`serve`] is given.
pub fn serve_no_files() {
    lock(&SERVED).get_or_insert_default();
}

/// A viewer that asks for the source file `path` gets `text`.
pub fn serve(path: &str, text: &Arc<str>) {
    if let Some(served) = &mut *lock(&SERVED) {
        served.insert(path.into(), text.clone());
    }
}

pub unsafe extern "C" fn open(path: *const c_char, mode: *const c_char) -> *mut libc::FILE {
    // SAFETY: the arguments are those of a call to `fopen`.
    unsafe {
        let name = CStr::from_ptr(path).to_string_lossy();
        // It asks for these itself.
        let is_own = name == "/proc/cpuinfo"
            || (name.starts_with("/sys/devices/system/cpu/") && !name.contains(".."));
        if CStr::from_ptr(mode) == c"rb" && !is_own && lock(&SERVED).is_some() {
            return guarded(|| served(&name)).unwrap_or(null_mut());
        }
        if name == "/proc/kallsyms" {
            return null_mut();
        }
        libc::fopen(path, mode)
    }
}

#[cfg(target_os = "linux")]
fn served(path: &str) -> Option<*mut libc::FILE> {
    use std::os::fd::IntoRawFd;
    let text = lock(&SERVED).as_ref()?.get(path)?.clone();
    let file = os::file_in_memory(text.as_bytes()).ok()?;
    // The client refuses a file that is newer than the program.
    file.set_modified(std::time::SystemTime::UNIX_EPOCH).ok()?;
    // SAFETY: the stream takes over the descriptor.
    Some(unsafe { libc::fdopen(file.into_raw_fd(), c"rb".as_ptr()) })
}

/// Only the layer serves any.
#[cfg(not(target_os = "linux"))]
fn served(_: &str) -> Option<*mut libc::FILE> {
    None
}
