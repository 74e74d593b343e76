//! Lets a thread of ours sleep for as long as there is nothing to do.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

const NOTIFIED: u8 = 0;
const QUIET: u8 = 1;
const ASLEEP: u8 = 2;

/// Many threads notify it, and one listens.
#[derive(Debug, Default)]
pub struct Wakeup {
    state: AtomicU8,
    is_urgent: AtomicBool,
    /// Never freed. A forked child that starts again has another.
    listener: AtomicPtr<Thread>,
}

impl Wakeup {
    pub const fn new() -> Self {
        Self {
            state: AtomicU8::new(NOTIFIED),
            is_urgent: AtomicBool::new(false),
            listener: AtomicPtr::new(null_mut()),
        }
    }

    /// Call it after leaving work under a lock that the listener takes. It is one load, unless the
    /// listener has looked since the last call.
    #[inline(always)]
    pub fn notify(&self) {
        if self.state.load(Relaxed) != NOTIFIED && self.state.swap(NOTIFIED, SeqCst) == ASLEEP {
            self.wake();
        }
    }

    /// Also cuts the listener's pause short. A signal handler may call it.
    pub fn notify_now(&self) {
        self.is_urgent.store(true, SeqCst);
        self.state.store(NOTIFIED, SeqCst);
        self.wake();
    }

    #[cold]
    fn wake(&self) {
        // SAFETY: the pointer is null or from `listen`.
        unsafe { self.listener.load(Acquire).as_ref() }.map(Thread::unpark);
    }

    /// Calls `visit` until `is_over`, with the time since a visit last found it notified.
    /// The next comes after the pause that it returns, or with `None` at the next notification.
    pub fn listen(
        &self,
        is_over: impl Fn() -> bool,
        mut visit: impl FnMut(Duration) -> Option<Duration>,
    ) {
        self.listener
            .store(Box::into_raw(Box::new(thread::current())), Release);
        std::sync::atomic::fence(SeqCst);
        let mut heard = Instant::now();
        while !is_over() {
            let (was_notified, now) = (self.state.swap(QUIET, SeqCst) == NOTIFIED, Instant::now());
            if was_notified {
                heard = now;
            }
            match visit(now - heard) {
                Some(pause) => self.pause(Instant::now() + pause),
                None => {
                    let _ = self.state.compare_exchange(QUIET, ASLEEP, SeqCst, SeqCst);
                    while self.state.load(SeqCst) == ASLEEP && !self.is_urgent.swap(false, SeqCst) {
                        thread::park();
                    }
                }
            }
        }
    }

    fn pause(&self, until: Instant) {
        while !self.is_urgent.swap(false, SeqCst)
            && let Some(left) = until.checked_duration_since(Instant::now())
        {
            thread::park_timeout(left);
        }
    }
}
