//! Gives the outputs time to finish when SIGINT or SIGTERM would end the process on the spot.
//!
//! A program that handles or ignores them itself is left to it.

use std::cell::{Cell, UnsafeCell};
use std::ffi::c_int;
use std::mem::{MaybeUninit, zeroed};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use super::process::{is_forked, signal_set};

/// A stopped thread may hold a lock that finishing needs. The process ends after this all the same.
const SECONDS_TO_FINISH: u32 = 10;

static SIGNAL: AtomicI32 = AtomicI32::new(0);

struct Semaphore(UnsafeCell<MaybeUninit<libc::sem_t>>);

// SAFETY: it is only touched through the C library's thread-safe functions.
unsafe impl Sync for Semaphore {}

static SIGNALLED: Semaphore = Semaphore(UnsafeCell::new(MaybeUninit::zeroed()));

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Call it before [`catch`] and [`wait`].
pub fn prepare() {
    // SAFETY: nothing else uses the semaphore yet.
    unsafe { libc::sem_init(SIGNALLED.0.get().cast(), 0, 0) };
}

/// A thread inside an OpenCL call may hold the driver's locks, or ours, so a signal stops it only
/// on its way in or out. Returns how many calls it was inside before.
#[inline]
pub fn enter_call() -> u32 {
    let depth = DEPTH.get();
    stop_outside_calls(depth);
    DEPTH.set(depth + 1);
    depth
}

/// Takes what [`enter_call`] returned.
#[inline]
pub fn leave_call(depth: u32) {
    DEPTH.set(depth);
    stop_outside_calls(depth);
}

pub fn is_inside_call() -> bool {
    DEPTH.get() > 0
}

/// Call it once a thread is there to [`wait`].
pub fn catch() {
    // Process 1 of a container outlives a signal whose action is the default.
    if std::process::id() == 1 {
        return;
    }
    for signal in [libc::SIGINT, libc::SIGTERM]
        .into_iter()
        .filter(|&signal| handler_of(signal) == libc::SIG_DFL)
    {
        // SAFETY: the handler wakes the thread that ends the process before it does anything that could block.
        unsafe {
            let mut action: libc::sigaction = zeroed();
            (action.sa_sigaction, action.sa_flags) = (
                on_signal as *const () as usize,
                libc::SA_RESTART | libc::SA_NODEFER,
            );
            libc::sigaction(signal, &action, null_mut());
        }
    }
}

/// Sleeps for `time`, or until a signal has come.
pub fn wait(time: Duration) {
    let until = (SystemTime::now() + time)
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    let until = libc::timespec {
        tv_sec: until.as_secs() as _,
        tv_nsec: until.subsec_nanos() as _,
    };
    // SAFETY: `prepare` has set the semaphore up.
    unsafe { libc::sem_timedwait(SIGNALLED.0.get().cast(), &until) };
}

#[inline]
pub fn has_come() -> bool {
    SIGNAL.load(Relaxed) != 0
}

/// The program would be dead by now, so it must do nothing more.
#[inline]
fn stop_outside_calls(depth: u32) {
    if has_come() && depth == 0 {
        let mut left = SECONDS_TO_FINISH;
        while left > 0 {
            // SAFETY: `sleep` has no preconditions.
            left = unsafe { libc::sleep(left) };
        }
        die_if_signalled();
    }
}

pub fn die_if_signalled() {
    if has_come() {
        die_of(SIGNAL.load(Relaxed));
    }
}

extern "C" fn on_signal(signal: c_int) {
    // A handler that the program has installed since may call the one that it replaced.
    if handler_of(signal) != on_signal as *const () as usize {
        return;
    }
    if is_forked() || SIGNAL.swap(signal, Relaxed) != 0 {
        return die_of(signal);
    }
    // SAFETY: `prepare` has set the semaphore up.
    unsafe { libc::sem_post(SIGNALLED.0.get().cast()) };
    stop_outside_calls(DEPTH.get());
}

fn handler_of(signal: c_int) -> usize {
    // SAFETY: with no new action, this only fills `current`.
    unsafe {
        let mut current: libc::sigaction = zeroed();
        libc::sigaction(signal, null(), &mut current);
        current.sa_sigaction
    }
}

pub(super) fn die_of(signal: c_int) {
    // SAFETY: these calls take plain values.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &signal_set(&[signal]), null_mut());
        libc::raise(signal);
    }
}
