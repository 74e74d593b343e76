//! How many OpenCL calls a thread is inside.
//!
//! Such a thread may hold the driver's locks, or ours. So when the process is ending, it is stopped only on its way in or out.

use std::cell::Cell;

use crate::system::termination::stop_outside_calls;

thread_local! {
    pub static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Returns how many calls the thread was inside before.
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
