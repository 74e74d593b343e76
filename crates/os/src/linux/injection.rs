//! Variables reach every loader here that can be reached at all, so the layer is never loaded by force.

use std::path::Path;

use super::unwind::LoadedModule;

pub fn reason(_layer: &Path) -> Option<&'static str> {
    None
}

pub fn watch_loaders(_on_loader: fn(&LoadedModule)) {}

pub fn follow_children(_layer: &Path) {}

pub fn own_file() -> Option<std::path::PathBuf> {
    None
}

/// Changes a variable in place, for a loader that has looked it up already. False if its text is read-only.
pub fn set_last_letter(variable: &str, letter: u8) -> bool {
    use std::io::Write;
    use std::os::fd::AsRawFd;
    let (Ok(name), Ok((from, mut to))) = (std::ffi::CString::new(variable), std::io::pipe()) else {
        return false;
    };
    // SAFETY: the value is terminated. The kernel writes the letter, and refuses where a store would fault.
    unsafe {
        let value = libc::getenv(name.as_ptr());
        let last = value
            .as_ref()
            .and_then(|_| libc::strlen(value).checked_sub(1));
        to.write_all(&[letter]).is_ok()
            && last.is_some_and(|last| libc::read(from.as_raw_fd(), value.add(last).cast(), 1) == 1)
    }
}
