//! Memory that another process may change at any time.

use std::sync::atomic::AtomicU64;

#[derive(Debug)]
pub struct Mapped {
    start: *mut u8,
    len: usize,
}

// SAFETY: it hands out nothing but atomics and copies.
unsafe impl Send for Mapped {}
// SAFETY: as above.
unsafe impl Sync for Mapped {}

impl Mapped {
    /// # Safety
    /// The range must be aligned to a page, and stay mapped for as long as this lives.
    pub(crate) unsafe fn new(start: *mut u8, len: usize) -> Self {
        Self { start, len }
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.start
    }

    #[inline(always)]
    pub fn words(&self) -> &[AtomicU64] {
        // SAFETY: the range is aligned to a page, and mapped for as long as `self` lives.
        unsafe { std::slice::from_raw_parts(self.start.cast(), self.len / 8) }
    }

    /// Nobody else may use those bytes meanwhile, or they get a mixture.
    #[inline(always)]
    pub fn write(&self, at: usize, bytes: &[u8]) {
        assert!(at <= self.len && bytes.len() <= self.len - at);
        // SAFETY: the range has been checked, and no reference to plain bytes in it exists.
        unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), self.start.add(at), bytes.len()) }
    }

    /// Appends to `to`.
    pub fn read(&self, at: usize, len: usize, to: &mut Vec<u8>) {
        assert!(at <= self.len && len <= self.len - at);
        to.reserve(len);
        // SAFETY: the range has been checked, and the room reserved.
        unsafe {
            let end = to.as_mut_ptr().add(to.len());
            end.copy_from_nonoverlapping(self.start.add(at), len);
            to.set_len(to.len() + len);
        }
    }
}
