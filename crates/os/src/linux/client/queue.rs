//! Stand-ins that watch the bundled client's queue, of which its API says nothing.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::shutdown;

static CAUGHT_UP: AtomicU64 = AtomicU64::new(0);
static MAPPED: AtomicU64 = AtomicU64::new(0);

/// How often the queue has been found empty, and how many bytes the client has taken since its first viewer came.
pub fn queue_gauge() -> (u64, u64) {
    (CAUGHT_UP.load(Relaxed), MAPPED.load(Relaxed))
}

pub(super) fn note_viewer(is_first: bool) {
    CAUGHT_UP.fetch_add(1, Relaxed);
    if is_first {
        MAPPED.store(0, Relaxed);
    }
}

/// The client's worker sleeps only when it has sent everything.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_nanosleep(
    time: *const libc::timespec,
    left: *mut libc::timespec,
) -> c_int {
    if shutdown::is_worker() {
        CAUGHT_UP.fetch_add(1, Relaxed);
    }
    // SAFETY: the arguments are those of a call to `nanosleep`, and `errno` is this thread's own.
    unsafe {
        let error = libc::clock_nanosleep(libc::CLOCK_MONOTONIC, 0, time, left);
        if error != 0 {
            *libc::__errno_location() = error;
        }
        -c_int::from(error != 0)
    }
}

/// The client's allocator gets all its memory here.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_mmap(
    at: *mut c_void,
    len: usize,
    access: c_int,
    flags: c_int,
    file: c_int,
    offset: libc::off_t,
) -> *mut c_void {
    if flags & libc::MAP_ANONYMOUS != 0 {
        MAPPED.fetch_add(len as u64, Relaxed);
    }
    // SAFETY: the arguments are those of a call to `mmap`.
    unsafe { libc::mmap64(at, len, access, flags, file, offset as _) }
}
