//! What a reader needs to know of its files.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

/// The user's.
pub fn cache_folder() -> Option<PathBuf> {
    let variable =
        |name| Some(PathBuf::from(std::env::var_os(name)?)).filter(|its| its.is_absolute());
    variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")))
}

pub fn is_deleted(file: &File) -> bool {
    file.metadata().is_ok_and(|found| found.nlink() == 0)
}

/// The same file from its start, even one that has been deleted.
pub fn reopen_to_read(file: &File) -> io::Result<File> {
    File::open(format!("/proc/self/fd/{}", file.as_raw_fd()))
}

/// The same in all processes whose stderr is the same file, pipe or terminal.
pub fn stderr_identity() -> Option<String> {
    let stderr = io::stderr().as_fd().try_clone_to_owned().ok()?;
    let found = File::from(stderr).metadata().ok()?;
    Some(format!("{}:{}", found.dev(), found.ino()))
}

/// Takes a lock that ends with this process or its next `exec`, and that forked children do not inherit.
pub fn hold_while_alive(file: &File) {
    ask_for_lock(file, libc::F_SETLK);
}

/// Whether another process has called [`hold_while_alive`] on this file and still lives.
pub fn is_held(file: &File) -> bool {
    ask_for_lock(file, libc::F_GETLK).is_some_and(|kind| kind != libc::F_UNLCK as _)
}

fn ask_for_lock(file: &File, request: i32) -> Option<i16> {
    // SAFETY: `flock` holds only integers, zeros select the whole file, and both requests take one.
    unsafe {
        let mut lock: libc::flock = std::mem::zeroed();
        lock.l_type = libc::F_WRLCK as _;
        (libc::fcntl(file.as_raw_fd(), request, &mut lock) == 0).then_some(lock.l_type)
    }
}
