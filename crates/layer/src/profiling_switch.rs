//! Takes a queue's profiling off for the length of one enqueue call, so that a command which is left
//! out is not charged for it.
//!
//! OpenCL 1.0's `clSetCommandQueueProperty` must not run beside another thread's enqueue call. So only
//! a queue's first thread switches, and only until a second one comes. That one waits for the first one's call
//! to return. If it does not, the second switches profiling on itself, and the first later repeats that, which changes nothing.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::time::Duration;

use opencl_sys::{CL_QUEUE_PROFILING_ENABLE, CL_SUCCESS};
use os::locks::{patiently, patiently_for};

use crate::arguments::{Below, Ptr};

/// How long a second thread waits for the first to leave a call that blocks. By then that is waiting for its
/// command, which may need the second thread to go on.
const BLOCKED_AFTER: Duration = Duration::from_millis(20);

const UNUSED: usize = 0;
/// Profiling stays on.
const FIXED: usize = 8;
/// Flags beside the first thread's address.
const OFF: usize = 1;
const BLOCKS: usize = 2;
const AWAITED: usize = 4;
const FLAGS: usize = OFF | BLOCKS | AWAITED;

type Set = unsafe extern "C" fn(Ptr, u64, u32, *mut u64) -> i32;

pub struct ProfilingSwitch {
    state: AtomicUsize,
    queue: usize,
    set: Option<Set>,
}

/// Profiling is off until this is dropped.
pub struct Off<'a>(&'a ProfilingSwitch);

impl ProfilingSwitch {
    pub fn fixed() -> Self {
        Self {
            state: FIXED.into(),
            queue: 0,
            set: None,
        }
    }

    /// # Safety
    /// The driver must have the function, and the switch be used only inside the program's calls on `queue`.
    pub unsafe fn new(queue: Ptr, below: Below) -> Self {
        Self {
            state: UNUSED.into(),
            queue: queue as usize,
            set: below.clSetCommandQueueProperty,
        }
    }

    /// Whether `thread` is the one that may switch, unless it has yet to be admitted. It is an address, and a multiple of 16.
    #[inline(always)]
    pub fn is_of(&self, thread: usize) -> Option<bool> {
        let state = self.state.load(Acquire);
        (state == FIXED || state == thread).then_some(state == thread)
    }

    /// Call it before a thread's first enqueue call. Returns whether it had to wait.
    #[cold]
    pub fn admit(&self, thread: usize) -> bool {
        let next = |state| match state {
            UNUSED => Some(thread),
            _ if state & OFF != 0 => Some(state | AWAITED),
            _ => Some(FIXED),
        };
        let (Ok(state) | Err(state)) = self.state.fetch_update(AcqRel, Acquire, next);
        let is_on = || (self.state.load(Acquire) == FIXED).then_some(());
        let waited = match state & (OFF | BLOCKS) {
            0 => return false,
            // A callback has come inside that very call.
            _ if state & !FLAGS == thread => None,
            OFF => patiently(is_on),
            _ => patiently_for(BLOCKED_AFTER, is_on),
        };
        if waited.is_none() {
            self.set(true);
            self.state.store(FIXED, Release);
        }
        true
    }

    #[inline]
    pub fn off(&self, thread: usize, is_blocking: bool) -> Option<Off<'_>> {
        let off = thread | OFF | if is_blocking { BLOCKS } else { 0 };
        self.state
            .compare_exchange(thread, off, AcqRel, Acquire)
            .ok()?;
        if self.set(false) {
            return Some(Off(self));
        }
        self.state.store(FIXED, Release);
        None
    }

    #[inline]
    fn set(&self, enable: bool) -> bool {
        let (queue, old) = (self.queue as Ptr, std::ptr::null_mut());
        // SAFETY: the program is inside a call on the queue, which keeps it alive.
        let set = |set: Set| unsafe { set(queue, CL_QUEUE_PROFILING_ENABLE, enable.into(), old) };
        self.set.map(set) == Some(CL_SUCCESS)
    }
}

impl Drop for Off<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.set(true);
        let next = |state| match state & (OFF | AWAITED) {
            OFF => Some(state & !FLAGS),
            _ => Some(FIXED),
        };
        let _ = self.0.state.fetch_update(AcqRel, Acquire, next);
    }
}
