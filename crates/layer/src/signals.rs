//! Gives the outputs time to finish when SIGINT or SIGTERM would end the process on the spot.
//!
//! A program that handles or ignores them itself is left to it.

use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::mem::{MaybeUninit, zeroed};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use tracy_opencl::__layer::Engine;

use crate::threads::Thread;

/// A stopped thread may hold a lock that finishing needs. The process ends after this all the same.
const SECONDS_TO_FINISH: u32 = 10;

static SIGNAL: AtomicI32 = AtomicI32::new(0);

struct Semaphore(UnsafeCell<MaybeUninit<libc::sem_t>>);

// SAFETY: it is only touched through the C library's thread-safe functions.
unsafe impl Sync for Semaphore {}

static SIGNALLED: Semaphore = Semaphore(UnsafeCell::new(MaybeUninit::zeroed()));

/// Call it before any other function here.
pub fn prepare() {
    // SAFETY: nothing else uses the semaphore yet.
    unsafe { libc::sem_init(SIGNALLED.0.get().cast(), 0, 0) };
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
pub fn stop_here_if_signalled() {
    if has_come() {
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
    if Engine::is_forked() || SIGNAL.swap(signal, Relaxed) != 0 {
        return die_of(signal);
    }
    // SAFETY: `prepare` has set the semaphore up.
    unsafe { libc::sem_post(SIGNALLED.0.get().cast()) };
    // Inside a call it may hold the driver's locks, or ours. It stops on its way out.
    if !Thread::is_inside_call() {
        stop_here_if_signalled();
    }
}

fn handler_of(signal: c_int) -> usize {
    // SAFETY: with no new action, this only fills `current`.
    unsafe {
        let mut current: libc::sigaction = zeroed();
        libc::sigaction(signal, null(), &mut current);
        current.sa_sigaction
    }
}

fn die_of(signal: c_int) {
    // SAFETY: these calls take plain values, and the set is filled before it is read.
    unsafe {
        let mut only = zeroed();
        libc::sigemptyset(&mut only);
        libc::sigaddset(&mut only, signal);
        libc::signal(signal, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &only, null_mut());
        libc::raise(signal);
    }
}
