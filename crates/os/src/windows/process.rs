//! Living in somebody else's process, which has neither signal masks nor forks here.

use std::ffi::c_char;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::modules::keep_loaded;

#[link(name = "ntdll")]
unsafe extern "system" {
    safe fn RtlDllShutdownInProgress() -> u8;
}

/// The layer has finished, and Windows is about to end its threads.
pub(super) static HAS_ENDED: AtomicBool = AtomicBool::new(false);

/// Runs `$handler` as the module is loaded.
#[macro_export]
macro_rules! on_load {
    ($handler:path) => {
        #[used]
        #[unsafe(link_section = ".CRT$XCU")]
        static ON_LOAD: extern "C" fn() = $handler;
    };
}

/// In a DLL the handler runs only when it [is too late](is_too_late).
pub fn on_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a plain function, in a module that [`watch_for_fork`] keeps loaded.
    unsafe { libc::atexit(handler) };
}

/// Whether other threads have been ended before the exit handlers run.
pub fn is_too_late() -> bool {
    is_forked() || RtlDllShutdownInProgress() != 0
}

/// Call it first, with no lock held. It keeps our code loaded, for our threads and handlers.
pub fn watch_for_fork() {
    keep_loaded(watch_for_fork as *const _);
}

/// Once the layer has finished, it is like a forked child: any lock may be held by a thread that no longer exists.
#[inline(always)]
pub fn is_forked() -> bool {
    HAS_ENDED.load(Relaxed)
}

pub fn on_fork_in_child(_handler: extern "C" fn()) {}

pub fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// The system keeps threads of its own in a process, so no program ends that way.
pub fn end_with_last_thread(_names: &'static [&'static str], _spawn: fn(fn())) {}

pub fn hostname() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

/// Modules may each have a C library of their own, with its own `printf` and `errno`.
pub fn printing_can_fail() -> bool {
    false
}

pub fn tries_to_print(_print: impl FnOnce(*const c_char, u32)) -> bool {
    false
}
