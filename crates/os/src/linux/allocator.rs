//! A heap of our own, which the program's signal handlers never interrupt.
//!
//! Many programs call `exit` in a handler, and we then need a heap whose lock is free. Blocking
//! signals takes two system calls, so small blocks are kept for use again, where no lock is needed to get them.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use dlmalloc::GlobalDlmalloc as Heap;

use crate::unix::process::with_signals_blocked;

/// Small blocks have this size, or one of its doubles.
const SMALLEST: usize = 16;
const SIZES: usize = 9;
const KEPT_OF_EACH: usize = 16;

/// Runs `work` with signals blocked. Allocations inside it then need no system calls of their own.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    thread_local! {
        static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
    }
    struct Inside;
    impl Drop for Inside {
        fn drop(&mut self) {
            IS_INSIDE.set(false);
        }
    }
    if IS_INSIDE.get() {
        return work();
    }
    with_signals_blocked(|| {
        let _inside = Inside;
        IS_INSIDE.set(true);
        work()
    })
}

pub struct Allocator([[AtomicPtr<u8>; KEPT_OF_EACH]; SIZES]);

impl Allocator {
    #[allow(clippy::new_without_default, reason = "it is for a static")]
    pub const fn new() -> Self {
        Self([const { [const { AtomicPtr::new(null_mut()) }; KEPT_OF_EACH] }; SIZES])
    }

    /// Call it once, so that a forked child finds the heap's lock free.
    pub fn prepare_for_fork(&self) {
        // SAFETY: it only registers handlers, and signals are blocked whenever that lock is held otherwise.
        unsafe { dlmalloc::enable_alloc_after_fork() }
    }

    /// The places of the spare blocks that fit, and the layout that the heap knows them by.
    fn spare(&self, layout: Layout) -> (&[AtomicPtr<u8>], Layout) {
        let size = layout.size().max(SMALLEST).next_power_of_two();
        let places = self.0.get((size / SMALLEST).ilog2() as usize);
        match (places, Layout::from_size_align(size, SMALLEST)) {
            (Some(places), Ok(small)) if layout.align() <= SMALLEST => (places, small),
            _ => (&[], layout),
        }
    }
}

// SAFETY: every block comes from `Heap` with the layout that `spare` gives, and goes back with it.
// A place is emptied and filled atomically, so a block has one holder. Blocking signals allocates nothing.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (places, layout) = self.spare(layout);
        for place in places {
            if !place.load(Relaxed).is_null() {
                let block = place.swap(null_mut(), Acquire);
                if !block.is_null() {
                    return block;
                }
            }
        }
        // SAFETY: the size is not zero.
        uninterrupted(|| unsafe { Heap.alloc(layout) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let (places, layout) = self.spare(layout);
        let mut empty = places.iter().filter(|place| place.load(Relaxed).is_null());
        let fill =
            |place: &AtomicPtr<u8>| place.compare_exchange(null_mut(), block, Release, Relaxed);
        if !empty.any(|place| fill(place).is_ok()) {
            // SAFETY: see above.
            uninterrupted(|| unsafe { Heap.dealloc(block, layout) });
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the block and the size. Neither copy reaches beyond a block.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            if self.spare(layout).0.is_empty() && self.spare(wanted).0.is_empty() {
                return uninterrupted(|| Heap.realloc(block, layout, size));
            }
            let new = self.alloc(wanted);
            if !new.is_null() {
                new.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            new
        }
    }
}
