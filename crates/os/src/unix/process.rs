//! Living in somebody else's process: its signal masks, exit and fork.

use std::ffi::{CStr, OsString, c_int};
use std::mem::zeroed;
use std::os::unix::ffi::OsStringExt;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::modules::keep_loaded;

pub static IS_FORKED: AtomicBool = AtomicBool::new(false);

pub fn signal_set(signals: &[c_int]) -> libc::sigset_t {
    // SAFETY: the set is plain data, and is emptied first.
    unsafe {
        let mut set = zeroed();
        libc::sigemptyset(&mut set);
        signals
            .iter()
            .for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

/// The signal mask that a thread had, which it gets back however its scope is left.
pub struct Blocked(libc::sigset_t);

impl Blocked {
    pub fn new(signals: &libc::sigset_t) -> Self {
        let mut before = signal_set(&[]);
        // SAFETY: both sets are initialized.
        unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, signals, &mut before) };
        Self(before)
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        // SAFETY: this is the mask that the thread had.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, null_mut()) };
    }
}

/// Runs `work` with signals blocked. Threads that it starts never take the program's signals.
pub fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    let mut all = signal_set(&[]);
    // SAFETY: the set is initialized.
    unsafe { libc::sigfillset(&mut all) };
    let _blocked = Blocked::new(&all);
    work()
}

pub fn hostname() -> String {
    let mut name = [0_u8; 256];
    // SAFETY: the buffer has the size that we state.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    until_nul(&name)
}

/// The reverse of `as_encoded_bytes`.
pub fn text_from_bytes(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}

pub fn until_nul(bytes: &[u8]) -> String {
    let text = CStr::from_bytes_until_nul(bytes).unwrap_or_default();
    text.to_string_lossy().into_owned()
}

pub fn on_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a plain function, in a module that [`watch_for_fork`] keeps loaded.
    unsafe { libc::atexit(handler) };
}

/// Whether other threads have been ended before the exit handlers run.
pub fn is_too_late() -> bool {
    false
}

pub fn on_fork_in_child(handler: extern "C" fn()) {
    // SAFETY: as in `on_exit`.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// Call it first, with no lock held. It also keeps our code loaded, for our threads and handlers.
pub fn watch_for_fork() {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    extern "C" fn note_fork() {
        IS_FORKED.store(true, Relaxed);
    }
    if !IS_WATCHING.swap(true, Relaxed) {
        on_fork_in_child(note_fork);
        keep_loaded(note_fork as *const _);
    }
}

/// In a forked child, any lock may be held by a thread that no longer exists.
#[inline(always)]
pub fn is_forked() -> bool {
    IS_FORKED.load(Relaxed)
}
