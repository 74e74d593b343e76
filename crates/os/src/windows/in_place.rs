//! No signal handler interrupts a thread here, so the layer works on the process's heap and the thread's own stack.

use std::alloc::{GlobalAlloc, Layout, System};

#[inline(always)]
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    work()
}

pub struct Allocator;

impl Allocator {
    #[allow(clippy::new_without_default, reason = "it is for a static")]
    pub const fn new() -> Self {
        Self
    }

    pub fn prepare_for_fork(&self) {}
}

// SAFETY: every call goes to the system's.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: see above.
        unsafe { System.dealloc(block, layout) }
    }
}

pub mod own_stack {
    /// Never inlined, so that what `work` needs is no part of the caller's frame.
    #[inline(never)]
    pub fn run<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}

/// Registering a thread-local's destructor takes no lock here.
#[macro_export]
macro_rules! replace_thread_exit {
    () => {};
}
