//! Gives the outputs time to finish when SIGINT or SIGTERM would end the process on the spot.
//!
//! A program that handles or ignores them itself is left to it.

use std::ffi::c_int;
use std::mem::zeroed;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicI32, AtomicI64, Ordering::Relaxed};

use super::clock;
use crate::call_depth::DEPTH;
pub use crate::call_depth::{enter_call, is_inside_call, leave_call};
use crate::unix::files::give_up_on_full_pipes;
use crate::unix::process::{is_forked, signal_set};
use crate::wakeup::Wakeup;

/// A stopped thread may hold a lock that finishing needs. The process ends after this all the same.
const SECONDS_TO_FINISH: u32 = 10;

/// `timeout` and the like signal both the process and its group. A signal within this time is taken for that echo.
const ECHO: i64 = record::time::SECOND;

/// That of the thread which keeps the outputs current. A signal hurries it.
pub static ARRIVED: Wakeup = Wakeup::new();
static SIGNAL: AtomicI32 = AtomicI32::new(0);
static SIGNALLED_AT: AtomicI64 = AtomicI64::new(0);

/// Call it before [`catch`].
pub fn prepare() {
    SIGNAL.store(0, Relaxed);
    SIGNALLED_AT.store(0, Relaxed);
}

/// Call it once a thread listens to [`ARRIVED`].
pub fn catch() {
    // Process 1 of a container outlives a signal whose action is the default.
    if std::process::id() == 1 {
        return;
    }
    let is_default = |&signal: &c_int| handler_of(signal) == libc::SIG_DFL;
    for signal in [libc::SIGINT, libc::SIGTERM].into_iter().filter(is_default) {
        // SAFETY: the handler wakes the thread that ends the process before it does anything that could block.
        unsafe {
            let mut action: libc::sigaction = zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_RESTART | libc::SA_NODEFER;
            libc::sigaction(signal, &action, null_mut());
        }
    }
}

#[inline]
pub fn has_come() -> bool {
    SIGNAL.load(Relaxed) != 0
}

/// The program would be dead by now, so it must do nothing more.
#[inline]
pub(crate) fn stop_outside_calls(depth: u32) {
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
    let now = clock::now().0;
    let first = SIGNALLED_AT.compare_exchange(0, now, Relaxed, Relaxed);
    if is_forked() || first.is_err_and(|first| now - first > ECHO) {
        return die_of(signal);
    }
    if first.is_err() {
        return stop_outside_calls(DEPTH.get());
    }
    SIGNAL.store(signal, Relaxed);
    give_up_on_full_pipes();
    send_again_later(signal);
    ARRIVED.notify_now();
    stop_outside_calls(DEPTH.get());
}

/// Ends the process even if all its threads are stuck.
fn send_again_later(signal: c_int) {
    // SAFETY: the structures are plain data, and system calls may be made in a handler.
    unsafe {
        let (mut event, mut times, mut timer): (libc::sigevent, libc::itimerspec, c_int) = zeroed();
        (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_SIGNAL, signal);
        times.it_value.tv_sec = SECONDS_TO_FINISH as _;
        let (create, clock) = (libc::SYS_timer_create, libc::CLOCK_MONOTONIC);
        if libc::syscall(create, clock, &raw mut event, &raw mut timer) == 0 {
            libc::syscall(libc::SYS_timer_settime, timer, 0, &raw const times, 0_usize);
        }
    }
}

pub(super) fn handler_of(signal: c_int) -> usize {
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
