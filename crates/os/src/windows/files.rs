//! Writing files, and locks on them. No signal comes of a failed write here.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::path::Path;
use std::ptr::null;

use windows_sys::Win32::Foundation::ERROR_LOCK_VIOLATION;
use windows_sys::Win32::Storage::FileSystem::{LockFile, UnlockFile};
use windows_sys::Win32::System::Console::WriteConsoleW;

/// A lock keeps readers out too, so it is on a byte far beyond any file's end.
const LOCKED_BYTE: (u32, u32) = (0, 1 << 30);

pub fn write_file(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    file.write_all(bytes)
}

/// It must not take Rust's lock on stderr, which in a Rust program is the program's own.
pub fn write_stderr(bytes: &[u8]) -> io::Result<()> {
    let handle = io::stderr().as_raw_handle();
    if handle.is_null() {
        return Ok(());
    }
    if io::stderr().is_terminal() {
        let wide = Vec::from_iter(String::from_utf8_lossy(bytes).encode_utf16());
        // SAFETY: the text has that length.
        if unsafe { WriteConsoleW(handle, wide.as_ptr(), wide.len() as u32, &mut 0, null()) } != 0 {
            return Ok(());
        }
    }
    // SAFETY: the handle is the process's, and is not closed here.
    ManuallyDrop::new(unsafe { File::from_raw_handle(handle) }).write_all(bytes)
}

/// Whether `path` is a pipe or a device, such as `NUL`: shared by all, and never truncated.
pub fn is_stream(path: &Path) -> bool {
    std::path::absolute(path)
        .is_ok_and(|path| path.as_os_str().as_encoded_bytes().starts_with(br"\\.\"))
}

pub fn open_stream(path: &Path) -> io::Result<File> {
    File::options().write(true).open(path)
}

/// Locks `file` until it is closed. False only if someone else holds it.
pub fn lock_unless_taken(file: &File) -> bool {
    // SAFETY: the handle is open for as long as `file` is borrowed.
    let has_it = unsafe { LockFile(file.as_raw_handle(), LOCKED_BYTE.0, LOCKED_BYTE.1, 1, 0) } != 0;
    has_it || io::Error::last_os_error().raw_os_error() != Some(ERROR_LOCK_VIOLATION as i32)
}

/// Whether someone else holds the lock of [`lock_unless_taken`].
pub fn is_locked(file: &File) -> bool {
    let is_ours = lock_unless_taken(file);
    // SAFETY: the handle is open for as long as `file` is borrowed.
    unsafe { UnlockFile(file.as_raw_handle(), LOCKED_BYTE.0, LOCKED_BYTE.1, 1, 0) };
    !is_ours
}

/// The reverse of `as_encoded_bytes`, for text that is Unicode.
pub fn text_from_bytes(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}
