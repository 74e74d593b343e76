//! Loads the layer into the processes that this one starts.
//!
//! Each starts suspended, and a call of `LoadLibraryW` is queued for its first thread. That call runs after the
//! child's DLLs have started, and before its own code.

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use windows_sys::Win32::Foundation::{GetLastError, SetLastError};
use windows_sys::Win32::System::Diagnostics::Debug::WriteProcessMemory;
use windows_sys::Win32::System::Memory::{MEM_COMMIT, MEM_RESERVE, PAGE_READWRITE, VirtualAllocEx};
use windows_sys::Win32::System::Threading::{
    CREATE_SUSPENDED, CREATE_UNICODE_ENVIRONMENT, PROCESS_INFORMATION, QueueUserAPC, ResumeThread,
};

use super::handles::{checked, from_wide, wide};
use super::system_functions::{divert_system_function, is_like_ours, system_function};

const LAYERS: &str = "OPENCL_LAYERS";

static LAYER: OnceLock<PathBuf> = OnceLock::new();
static ORIGINAL: OnceLock<usize> = OnceLock::new();

/// From now on, each child whose `OPENCL_LAYERS` names `layer` loads it as it starts. It says why if it cannot.
pub fn follow_children(layer: &Path) {
    if LAYER.set(layer.into()).is_err() {
        return;
    }
    // SAFETY: the stand-in has that function's type. Every documented way to start a process leads there.
    let diverted = unsafe {
        divert_system_function(
            "kernelbase.dll",
            "CreateProcessInternalW",
            create_process as *const (),
            &ORIGINAL,
        )
    };
    if let Err(cause) = diverted {
        crate::say!("the layer cannot be loaded into the processes that this one starts: {cause}");
    }
}

type Any = *mut c_void;
type CreateProcess = unsafe extern "system" fn(
    Any,
    Any,
    Any,
    Any,
    Any,
    i32,
    u32,
    Any,
    Any,
    Any,
    *mut PROCESS_INFORMATION,
    Any,
) -> i32;

unsafe extern "system" fn create_process(
    token: Any,
    program: Any,
    line: Any,
    process_security: Any,
    thread_security: Any,
    inherits: i32,
    flags: u32,
    variables: Any,
    folder: Any,
    startup: Any,
    made: *mut PROCESS_INFORMATION,
    new_token: Any,
) -> i32 {
    // SAFETY: the arguments are those of that function, whose original is known before it is diverted.
    unsafe {
        let Some(&original) = ORIGINAL.get() else {
            return 0;
        };
        // The layer's own child is its reader.
        let is_traced =
            |layer: &&PathBuf| !crate::locks::is_busy() && names(variables, flags, layer);
        let layer = crate::locks::guarded(|| LAYER.get().filter(is_traced));
        let ours = layer.map_or(flags, |_| flags | CREATE_SUSPENDED);
        let is_made = std::mem::transmute::<usize, CreateProcess>(original)(
            token,
            program,
            line,
            process_security,
            thread_security,
            inherits,
            ours,
            variables,
            folder,
            startup,
            made,
            new_token,
        );
        if let Some(layer) = layer.filter(|_| is_made != 0) {
            let error = GetLastError();
            crate::locks::guarded(|| load_into(&*made, layer));
            if flags & CREATE_SUSPENDED == 0 {
                ResumeThread((*made).hThread);
            }
            SetLastError(error);
        }
        is_made
    }
}

/// Whether a child's environment names the layer's file. Null stands for our own.
unsafe fn names(variables: Any, flags: u32, layer: &Path) -> bool {
    let file = layer.file_name().unwrap_or_default().to_string_lossy();
    if variables.is_null() {
        return std::env::var_os(LAYERS)
            .is_some_and(|list| list.to_string_lossy().contains(&*file));
    }
    let mut next = variables;
    // SAFETY: it is terminated texts, up to an empty one.
    let mut entries = std::iter::from_fn(|| unsafe {
        let (entry, bytes) = if flags & CREATE_UNICODE_ENVIRONMENT != 0 {
            let entry = from_wide(next.cast());
            (entry.to_string_lossy().into_owned(), 2 * wide(entry).len())
        } else {
            let entry = std::ffi::CStr::from_ptr(next.cast());
            (
                entry.to_string_lossy().into_owned(),
                entry.count_bytes() + 1,
            )
        };
        next = next.byte_add(bytes);
        Some(entry).filter(|entry| !entry.is_empty())
    });
    let is_it = |entry: String| {
        (entry.split_once('='))
            .is_some_and(|(name, list)| name.eq_ignore_ascii_case(LAYERS) && list.contains(&*file))
    };
    entries.any(is_it)
}

/// A 32-bit child runs untraced.
fn load_into(child: &PROCESS_INFORMATION, layer: &Path) -> Option<()> {
    let load =
        system_function("kernel32.dll", "LoadLibraryW").filter(|_| is_like_ours(child.hProcess))?;
    let (path, process) = (wide(layer), child.hProcess);
    let size = size_of_val(&path[..]);
    // SAFETY: the path has that size, and the function takes one argument, as a queued call does.
    let queued = unsafe {
        let copy = VirtualAllocEx(
            process,
            null(),
            size,
            MEM_RESERVE | MEM_COMMIT,
            PAGE_READWRITE,
        );
        let load = std::mem::transmute::<usize, unsafe extern "system" fn(usize)>(load);
        checked(WriteProcessMemory(
            process,
            copy,
            path.as_ptr().cast(),
            size,
            null_mut(),
        ))
        .and_then(|()| checked(QueueUserAPC(Some(load), child.hThread, copy as usize) as i32))
    };
    let id = child.dwProcessId;
    queued
        .map_err(|error| {
            crate::say!(
                "process {id} is not traced, since the layer cannot be loaded into it: {error}"
            )
        })
        .ok()
}
