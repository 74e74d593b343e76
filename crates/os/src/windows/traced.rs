//! What the layer and its reader ask about a process and its threads.

use std::ffi::OsStr;
use std::mem::zeroed;
use std::os::windows::io::AsRawHandle;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{HANDLE, LocalFree};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEMORY_BASIC_INFORMATION, PAGE_EXECUTE, PAGE_GUARD, PAGE_NOACCESS, VirtualQuery,
};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetCurrentThread, GetCurrentThreadId, GetThreadDescription, OpenThread,
    THREAD_QUERY_LIMITED_INFORMATION, TerminateProcess,
};

use super::handles::{from_wide, owned};

/// The system's id and name for the calling thread.
pub fn this_thread() -> (u32, String) {
    // SAFETY: neither has preconditions.
    unsafe { (GetCurrentThreadId(), name_of(GetCurrentThread())) }
}

fn name_of(thread: HANDLE) -> String {
    let mut text = null_mut();
    // SAFETY: the call refuses a bad handle, and otherwise gives a terminated text that we free.
    unsafe {
        if GetThreadDescription(thread, &mut text) < 0 {
            return String::new();
        }
        let name = from_wide(text).to_string_lossy().into();
        LocalFree(text.cast());
        name
    }
}

pub fn has_thread_named(name: &str) -> bool {
    // SAFETY: the entry states its size, and each handle is open while it is used.
    unsafe {
        let Ok(all) = owned(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0)) else {
            return false;
        };
        let mut entry: THREADENTRY32 = zeroed();
        entry.dwSize = size_of_val(&entry) as u32;
        let mut has_entry = Thread32First(all.as_raw_handle(), &mut entry) != 0;
        while has_entry {
            if entry.th32OwnerProcessID == std::process::id()
                && let Ok(thread) = owned(OpenThread(
                    THREAD_QUERY_LIMITED_INFORMATION,
                    0,
                    entry.th32ThreadID,
                ))
                && name_of(thread.as_raw_handle()) == name
            {
                return true;
            }
            has_entry = Thread32Next(all.as_raw_handle(), &mut entry) != 0;
        }
        false
    }
}

/// Whether the page at `address` can be read, found out with no fault.
pub fn is_readable(address: u64) -> bool {
    // SAFETY: the call takes any address, and only fills `page`.
    unsafe {
        let mut page: MEMORY_BASIC_INFORMATION = zeroed();
        VirtualQuery(address as _, &mut page, size_of_val(&page));
        page.State == MEM_COMMIT && page.Protect & (PAGE_NOACCESS | PAGE_GUARD | PAGE_EXECUTE) == 0
    }
}

/// Gives an environment variable a new value, if it has one.
pub fn replace_variable(name: &str, value: &OsStr) {
    if std::env::var_os(name).is_some() {
        // SAFETY: the system locks the environment.
        unsafe { std::env::set_var(name, value) };
    }
}

/// Only the arguments of this process are known, without the program's name.
pub fn arguments_upward() -> impl Iterator<Item = Vec<String>> {
    let arguments = std::env::args_os().skip(1);
    std::iter::once(arguments.map(|its| its.to_string_lossy().into()).collect())
}

/// It runs no DLL's destructors.
pub fn exit_at_once() -> ! {
    // SAFETY: neither has preconditions.
    unsafe { TerminateProcess(GetCurrentProcess(), 0) };
    std::process::abort()
}

/// The layer's exit handler runs before any DLL's destructors, since its threads are gone by then.
pub fn after_destructors(handler: extern "C" fn()) {
    handler();
}

/// Windows counts a thread's time only in steps of 16 ms.
pub fn thread_usage() -> Option<(u64, u64)> {
    None
}

pub fn pci_gigabits(_address: [u32; 4]) -> Option<f64> {
    None
}

pub fn allow_reading_by(_process: u32) {}

pub fn is_fork_without_exec() -> bool {
    false
}

pub fn forget_fork() {}
