//! Hears of modules as they come and go.

use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Once, OnceLock};

use windows_sys::Win32::Foundation::UNICODE_STRING;

use super::image::{LoadedModule, is_loader};
use super::modules::keep_loaded;
use super::system_functions::system_function;

/// How many have been loaded and unloaded since the first [`watch`].
pub(super) static LOADED: AtomicU64 = AtomicU64::new(1);
pub(super) static UNLOADED: AtomicU64 = AtomicU64::new(0);
/// It is called with the system's lock on modules held, before the new one has run any code.
pub(super) static ON_NEW_LOADER: OnceLock<fn(&LoadedModule)> = OnceLock::new();

/// `LDR_DLL_NOTIFICATION_DATA`.
#[repr(C)]
struct Notification<'a> {
    _flags: u32,
    path: &'a UNICODE_STRING,
    _name: &'a UNICODE_STRING,
    start: u64,
}

/// Has the system tell us of each module that comes or goes.
pub(super) fn watch() {
    type Callback = extern "system" fn(u32, &Notification<'_>, usize);
    type Register = extern "system" fn(u32, Callback, usize, &mut usize) -> i32;
    static ONCE: Once = Once::new();
    if ONCE.is_completed() {
        return;
    }
    // These take the system's lock, whose holder may be on its way here too.
    keep_loaded(watch as *const _);
    let register = system_function("ntdll.dll", "LdrRegisterDllNotification");
    let mut is_first = false;
    ONCE.call_once(|| is_first = true);
    if let Some(register) = register.filter(|_| is_first) {
        // SAFETY: that is the function's type, and our code stays loaded.
        let register = unsafe { std::mem::transmute::<usize, Register>(register) };
        register(0, notice, 0, &mut 0);
    }
}

extern "system" fn notice(reason: u32, module: &Notification<'_>, _: usize) {
    const WAS_LOADED: u32 = 1;
    if reason != WAS_LOADED {
        UNLOADED.fetch_add(1, SeqCst);
        return;
    }
    LOADED.fetch_add(1, SeqCst);
    crate::locks::guarded(|| {
        let (on_new, path) = (ON_NEW_LOADER.get()?, module.path);
        // SAFETY: the text has that many bytes.
        let path = unsafe { std::slice::from_raw_parts(path.Buffer, usize::from(path.Length) / 2) };
        let path = Some(PathBuf::from(OsString::from_wide(path))).filter(|path| is_loader(path))?;
        LoadedModule::new(module.start, path).inspect(on_new)
    });
}
