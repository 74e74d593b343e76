//! Stops the bundled client's shutdown before it frees what other threads still use.

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded};

static WORKER: AtomicU64 = AtomicU64::new(0);
static WORKER_ENDED: LazyLock<(Sender<()>, Receiver<()>)> = LazyLock::new(|| bounded(1));

/// Call it on the client's thread that serves the viewer.
pub fn note_worker() {
    // SAFETY: `pthread_self` has no preconditions.
    WORKER.store(unsafe { libc::pthread_self() }, SeqCst);
}

pub fn is_worker() -> bool {
    // SAFETY: `pthread_self` has no preconditions.
    WORKER.load(SeqCst) == unsafe { libc::pthread_self() }
}

pub fn note_worker_ended() {
    let _ = WORKER_ENDED.0.try_send(());
}

pub fn wait_for_worker(limit: Duration) -> bool {
    WORKER_ENDED.1.recv_timeout(limit).is_ok()
}

/// Once the client's shutdown has joined its worker, the viewer has everything. It goes no further.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_pthread_join(
    thread: libc::pthread_t,
    result: *mut *mut c_void,
) -> c_int {
    // SAFETY: the arguments are those of a call to `pthread_join`, and no deadline means none.
    let status = unsafe { libc::pthread_timedjoin_np(thread, result, std::ptr::null()) };
    if thread == WORKER.load(SeqCst) {
        note_worker_ended();
        loop {
            std::thread::park();
        }
    }
    status
}

/// Its threads outlive the modules' destructors, so its static objects are never destroyed.
#[unsafe(no_mangle)]
extern "C" fn __wrap___cxa_atexit(_destructor: usize, _object: usize, _module: usize) -> c_int {
    0
}
