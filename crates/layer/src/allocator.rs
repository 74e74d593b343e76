//! Keeps the program's signal handlers from interrupting our allocations.
//!
//! Many programs call `exit` in a handler. Inside `malloc` that hangs on the heap's lock, so the layer
//! must not add moments at which it can happen. Calls allocate rarely, and can afford the two system calls.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use tracy_opencl::__layer::with_signals_blocked;

/// Runs `work` with signals blocked. Allocations inside it then need no system calls of their own.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    thread_local! {
        static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
    }
    if IS_INSIDE.get() {
        return work();
    }
    with_signals_blocked(|| {
        IS_INSIDE.set(true);
        let result = work();
        IS_INSIDE.set(false);
        result
    })
}

struct Uninterrupted;

#[global_allocator]
static ALLOCATOR: Uninterrupted = Uninterrupted;

// SAFETY: every call goes to `System` as it came, and blocking signals allocates nothing.
unsafe impl GlobalAlloc for Uninterrupted {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        uninterrupted(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        uninterrupted(|| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        uninterrupted(|| unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        uninterrupted(|| unsafe { System.dealloc(block, layout) });
    }
}
