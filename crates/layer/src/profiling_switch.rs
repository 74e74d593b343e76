//! Takes a queue's profiling off for the length of one enqueue call, so that a command which is left
//! out is not charged for it.
//!
//! OpenCL 1.0's `clSetCommandQueueProperty` must not run beside another thread's enqueue call. So only
//! a queue's first thread switches, and only until a second one comes.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::time::Duration;

use opencl_sys::{CL_QUEUE_PROFILING_ENABLE, CL_SUCCESS};
use os::locks::patiently_for;

use crate::arguments::{Below, Ptr};

/// A call that lasts longer is waiting for a command, perhaps for one that the second thread has yet to allow.
const LONGEST_CALL: Duration = Duration::from_millis(20);

const UNUSED: usize = 0;
/// Profiling stays as it is.
const FIXED: usize = 4;
/// Flags beside the first thread's address.
const OFF: usize = 1;
const AWAITED: usize = 2;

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

    /// Call it before any enqueue call. `thread` is an address that is a multiple of 8. Returns whether it may switch.
    #[inline(always)]
    pub fn admit(&self, thread: usize) -> bool {
        match self.state.load(Acquire) {
            FIXED => false,
            state => state == thread || self.admit_new(thread),
        }
    }

    #[cold]
    fn admit_new(&self, thread: usize) -> bool {
        let next = |state| match state {
            UNUSED => Some(thread),
            _ if state & OFF != 0 => Some(state | AWAITED),
            _ => Some(FIXED),
        };
        let (Ok(state) | Err(state)) = self.state.fetch_update(AcqRel, Acquire, next);
        let is_on = || (self.state.load(Acquire) == FIXED).then_some(());
        if state & OFF != 0 && patiently_for(LONGEST_CALL, is_on).is_none() {
            self.set(true);
            self.state.store(FIXED, Release);
        }
        state == UNUSED
    }

    #[inline]
    pub fn off(&self, thread: usize) -> Option<Off<'_>> {
        self.state
            .compare_exchange(thread, thread | OFF, AcqRel, Acquire)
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
        let state = &self.0.state;
        if state.load(Acquire) != FIXED {
            self.0.set(true);
            let next = |state| match state & (OFF | AWAITED) {
                OFF => Some(state & !OFF),
                _ => Some(FIXED),
            };
            let _ = state.fetch_update(AcqRel, Acquire, next);
        }
    }
}
