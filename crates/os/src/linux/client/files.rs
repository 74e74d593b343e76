//! Decides which files the bundled client can read.
//!
//! It samples nothing, so no call stack has a frame in the kernel. Reading the kernel's symbols takes a
//! tenth of a second, in which a forked child that calls `exit` moves the file's offset and derails the parser.
//!
//! A viewer may ask the client for any path, as a source file.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::fs::File;
use std::io::Seek;
use std::os::fd::{AsFd, FromRawFd, IntoRawFd};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use crate::linux::files::write_all;
use crate::locks::{guarded, lock};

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

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_fopen(path: *const c_char, mode: *const c_char) -> *mut libc::FILE {
    // SAFETY: the arguments are those of a call to `fopen`, and the stream takes over the descriptor.
    unsafe {
        let name = CStr::from_ptr(path).to_string_lossy();
        // It asks for these itself.
        let is_own = name == "/proc/cpuinfo"
            || (name.starts_with("/sys/devices/system/cpu/") && !name.contains(".."));
        if CStr::from_ptr(mode) == c"rb" && !is_own && lock(&SERVED).is_some() {
            return guarded(|| served(&name))
                .map_or(null_mut(), |file| libc::fdopen(file.into_raw_fd(), mode));
        }
        if name == "/proc/kallsyms" {
            return null_mut();
        }
        libc::fopen64(path, mode)
    }
}

fn served(path: &str) -> Option<File> {
    let text = lock(&SERVED).as_ref()?.get(path)?.clone();
    // SAFETY: the name is terminated, and the descriptor new. Old C libraries lack the function.
    let mut file = unsafe {
        let descriptor = libc::syscall(
            libc::SYS_memfd_create,
            c"tracy-opencl".as_ptr(),
            libc::MFD_CLOEXEC,
        );
        (descriptor >= 0).then(|| File::from_raw_fd(descriptor as _))?
    };
    write_all(file.as_fd(), false, text.as_bytes()).ok()?;
    // The client refuses a file that is newer than the program.
    file.set_modified(SystemTime::UNIX_EPOCH)
        .and_then(|()| file.rewind())
        .ok()?;
    Some(file)
}
