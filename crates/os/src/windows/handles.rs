//! What calls into Windows have in common.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE, WAIT_OBJECT_0};
use windows_sys::Win32::System::Threading::{OpenProcess, WaitForSingleObject};

/// Terminated.
pub fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// # Safety
/// It must be terminated.
pub unsafe fn from_wide(text: *const u16) -> OsString {
    // SAFETY: the caller vouches for that.
    unsafe {
        let length = (0..).take_while(|&at| *text.add(at) != 0).count();
        OsString::from_wide(std::slice::from_raw_parts(text, length))
    }
}

pub fn checked(result: i32) -> io::Result<()> {
    (result != 0)
        .then_some(())
        .ok_or_else(io::Error::last_os_error)
}

/// # Safety
/// It must be what a call has just returned that makes a handle.
pub unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the caller vouches for that.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

pub fn open_process(id: u32, rights: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the call takes plain values.
    unsafe { owned(OpenProcess(rights, 0, id)) }
}

pub fn ends_within(process: &impl AsRawHandle, milliseconds: u32) -> bool {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(process.as_raw_handle(), milliseconds) == WAIT_OBJECT_0 }
}
