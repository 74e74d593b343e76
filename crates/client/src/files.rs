//! Decides which files the client can read.
//!
//! It samples nothing, so no call stack has a frame in the kernel. Reading the kernel's symbols takes a
//! tenth of a second, in which a forked child that calls `exit` moves the file's offset and derails the parser.
//!
//! A viewer may ask the client for any path, as a source file.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use os::locks::{guarded, lock};

const MAX_SERVED_BYTES: usize = 8 << 20;

static SERVED: Mutex<Option<Served>> = Mutex::new(None);

#[derive(Default)]
struct Served {
    by_path: BTreeMap<String, Arc<str>>,
    /// The kernels of a program share its text.
    texts: BTreeSet<Arc<str>>,
    bytes: usize,
}

/// From now on a viewer gets only the texts that [`serve`] is given.
pub fn serve_no_files() {
    lock(&SERVED).get_or_insert_default();
}

/// A viewer that asks for the source file `path` gets `text`. Returns false if there is no room for it.
pub fn serve(path: &str, text: &Arc<str>) -> bool {
    let Some(served) = &mut *lock(&SERVED) else {
        return true;
    };
    let text = match served.texts.get(text) {
        Some(known) => known.clone(),
        None if served.bytes + text.len() > MAX_SERVED_BYTES => return false,
        None => {
            served.bytes += text.len();
            served.texts.insert(text.clone());
            text.clone()
        }
    };
    served.by_path.insert(path.into(), text);
    true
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

fn served(path: &str) -> Option<*mut libc::FILE> {
    let text = lock(&SERVED).as_ref()?.by_path.get(path)?.clone();
    // The client refuses a file that is newer than the program.
    os::stream_of(text.as_bytes()).ok()
}
