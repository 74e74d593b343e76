//! Writing files, and locks on them. No signal comes of a failed write here.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Seek, Write};
use std::mem::ManuallyDrop;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, IntoRawHandle};
use std::path::{Path, PathBuf};
use std::ptr::null;
use std::time::{Duration, SystemTime};

use windows_sys::Win32::Foundation::{ERROR_LOCK_VIOLATION, GENERIC_READ};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_DELETE_ON_CLOSE, FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE,
    FILE_STANDARD_INFO, FileStandardInfo, GetFileInformationByHandleEx, LockFile, ReOpenFile,
    UnlockFile,
};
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

/// The user's temporary folder is private already.
pub fn private_folder() -> Option<std::fs::Permissions> {
    None
}

/// The user's.
pub fn cache_folder() -> Option<PathBuf> {
    Some(PathBuf::from(std::env::var_os("LOCALAPPDATA")?)).filter(|its| its.is_absolute())
}

/// A stream for C code to read, whose file is older than any program.
pub fn stream_of(bytes: &[u8]) -> io::Result<*mut libc::FILE> {
    let name = format!("tracy-opencl-{}-{}", std::process::id(), super::now().0);
    let mut options = File::options();
    options.read(true).write(true).create_new(true);
    let mut file =
        (options.custom_flags(FILE_FLAG_DELETE_ON_CLOSE)).open(std::env::temp_dir().join(name))?;
    file.write_all(bytes).and_then(|()| file.rewind())?;
    // The C library has no earlier time in every zone.
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(2 * 24 * 3600))?;
    // SAFETY: the descriptor takes over the handle, and the stream the descriptor.
    unsafe {
        match libc::open_osfhandle(file.into_raw_handle() as _, libc::O_RDONLY | libc::O_BINARY) {
            -1 => Err(io::Error::other("the process has too many open files")),
            descriptor => Ok(libc::fdopen(descriptor, c"rb".as_ptr())),
        }
    }
}

pub fn is_deleted(file: &File) -> bool {
    // SAFETY: the structure is plain data of that size.
    unsafe {
        let mut found: FILE_STANDARD_INFO = std::mem::zeroed();
        let (to, size) = ((&raw mut found).cast(), size_of_val(&found) as u32);
        GetFileInformationByHandleEx(file.as_raw_handle(), FileStandardInfo, to, size) != 0
            && found.DeletePending
    }
}

/// The same file from its start. Windows may refuse that once it has been deleted.
pub fn reopen_to_read(file: &File) -> io::Result<File> {
    let shared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    // SAFETY: the handle is open for as long as `file` is borrowed.
    unsafe { super::handles::owned(ReOpenFile(file.as_raw_handle(), GENERIC_READ, shared, 0)) }
        .map(File::from)
}

/// Two handles of one pipe or console cannot be told from two others, so each process counts as having its own.
pub fn stderr_identity() -> Option<String> {
    Some(std::process::id().to_string())
}

/// Takes a lock that ends with this process.
pub fn hold_while_alive(file: &File) {
    lock_unless_taken(file);
}

/// Whether another process has called [`hold_while_alive`] on this file and still lives.
pub fn is_held(file: &File) -> bool {
    is_locked(file)
}

/// A write to a pipe cannot be given up here.
pub fn give_up_on_full_pipes() {}

/// Renames over a file that may be open. Some file systems only let that one be moved aside first.
pub fn rename_over(from: &Path, to: &Path) -> io::Result<()> {
    match std::fs::rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied && to.is_file() => {}
        renamed => return renamed,
    }
    let aside = to.with_extension(format!("replaced-{}", super::now().0));
    std::fs::rename(to, &aside)?;
    std::fs::rename(from, to).inspect_err(|_| _ = std::fs::rename(&aside, to))?;
    let _ = std::fs::remove_file(aside);
    Ok(())
}
