//! macOS.

use std::ffi::{CString, c_char, c_int};

use record::time::HostTime;

use crate::unix::clock;
pub use crate::unix::{files::*, modules::*, printing::*, process::*, socket::*};

/// The clock of C++'s `steady_clock`, against which Tracy calibrates its own.
#[inline]
pub fn now() -> HostTime {
    HostTime(clock::read(libc::CLOCK_MONOTONIC_RAW))
}

pub fn matching_tracy_rate<T>(start_client: impl FnOnce() -> T) -> T {
    start_client()
}

/// Returns false if any copy of this library in this process has claimed `address` before.
///
/// Static copies share no symbol, so they meet at a notification's name. One that begins with
/// `self.` is private to the process. Every release must form that name in the same way.
pub fn claim(address: usize) -> bool {
    unsafe extern "C" {
        fn notify_register_check(name: *const c_char, token: &mut c_int) -> u32;
        fn notify_get_state(token: c_int, state: &mut u64) -> u32;
        fn notify_set_state(token: c_int, state: u64) -> u32;
    }
    let name = CString::new(format!("self.tracy-opencl.{address:x}")).unwrap_or_default();
    let (mut token, mut is_claimed) = (0, 0);
    // SAFETY: the name is terminated, and the token is the one that was just given out.
    unsafe {
        if notify_register_check(name.as_ptr(), &mut token) == 0 {
            notify_get_state(token, &mut is_claimed);
            notify_set_state(token, 1);
        }
    }
    is_claimed == 0
}

pub fn is_privileged() -> bool {
    // SAFETY: `issetugid` has no preconditions.
    unsafe { libc::issetugid() != 0 }
}

/// Nothing tells here when the main thread has left, so a program must call `exit`, as Tracy needs too.
pub fn end_with_last_thread(_names: &'static [&'static str], _spawn: fn(fn())) {}

/// The signal must be blocked.
pub fn take_if_pending(signal: c_int) {
    let mut pending = signal_set(&[]);
    // SAFETY: the sets are initialized, and a pending signal is not waited for.
    unsafe {
        libc::sigpending(&mut pending);
        if libc::sigismember(&pending, signal) == 1 {
            libc::sigwait(&signal_set(&[signal]), &mut 0);
        }
    }
}

/// Only the layer serves texts.
pub fn stream_of(_bytes: &[u8]) -> std::io::Result<*mut libc::FILE> {
    Err(std::io::ErrorKind::Unsupported.into())
}
