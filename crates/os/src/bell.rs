//! Lets a thread of ours sleep for as long as there is nothing to do.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

const RUNG: u8 = 0;
const QUIET: u8 = 1;
const ASLEEP: u8 = 2;

/// Many threads ring it, and one listens.
#[derive(Debug, Default)]
pub struct Bell {
    state: AtomicU8,
    is_hurried: AtomicBool,
    /// Never freed. A forked child that starts again has another.
    listener: AtomicPtr<Thread>,
}

impl Bell {
    pub const fn new() -> Self {
        Self {
            state: AtomicU8::new(RUNG),
            is_hurried: AtomicBool::new(false),
            listener: AtomicPtr::new(null_mut()),
        }
    }

    /// Ring after leaving work under a lock that the listener takes. It is one load, unless the
    /// listener has looked since the last ring.
    #[inline(always)]
    pub fn ring(&self) {
        if self.state.load(Relaxed) != RUNG && self.state.swap(RUNG, SeqCst) == ASLEEP {
            self.wake();
        }
    }

    /// Also cuts the listener's pause short. A signal handler may call it.
    pub fn hurry(&self) {
        self.is_hurried.store(true, SeqCst);
        self.state.store(RUNG, SeqCst);
        self.wake();
    }

    #[cold]
    fn wake(&self) {
        // SAFETY: the pointer is null or from `listen`.
        unsafe { self.listener.load(Acquire).as_ref() }.map(Thread::unpark);
    }

    /// Calls `visit` until `is_over`, with how long it is since a visit found that the bell had rung.
    /// The next comes after the pause that it returns, or with `None` at the next ring.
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
            let (was_rung, now) = (self.state.swap(QUIET, SeqCst) == RUNG, Instant::now());
            if was_rung {
                heard = now;
            }
            match visit(now - heard) {
                Some(pause) => self.pause(Instant::now() + pause),
                None => {
                    let _ = self.state.compare_exchange(QUIET, ASLEEP, SeqCst, SeqCst);
                    while self.state.load(SeqCst) == ASLEEP && !self.is_hurried.swap(false, SeqCst)
                    {
                        thread::park();
                    }
                }
            }
        }
    }

    fn pause(&self, until: Instant) {
        while !self.is_hurried.swap(false, SeqCst)
            && let Some(left) = until.checked_duration_since(Instant::now())
        {
            thread::park_timeout(left);
        }
    }
}
