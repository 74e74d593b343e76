//! Memory that the program and the driver both write.

use crate::{ClResult, require};
use opencl_sys::{CL_INVALID_VALUE, CL_OUT_OF_HOST_MEMORY};

/// An address that the caller passed or that lies in a [`Storage`]. Whoever passes one vouches for
/// the size that goes with it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Address(usize);

impl Address {
    pub fn get(self) -> usize {
        self.0
    }

    pub fn plus(self, offset: usize) -> Self {
        Self(self.0 + offset)
    }

    pub fn copy_from(self, source: Self, size: usize) -> ClResult {
        require(self.0 != 0 && source.0 != 0, CL_INVALID_VALUE)?;
        // SAFETY: both have `size` bytes, and they may overlap.
        unsafe { std::ptr::copy(source.0 as *const u8, self.0 as *mut u8, size) };
        Ok(())
    }

    pub fn fill(self, pattern: Self, pattern_size: usize, size: usize) -> ClResult {
        require(
            pattern_size.is_power_of_two() && size.is_multiple_of(pattern_size),
            CL_INVALID_VALUE,
        )?;
        (0..size)
            .step_by(pattern_size)
            .try_for_each(|at| self.plus(at).copy_from(pattern, pattern_size))
    }
}

/// Zeroed memory, freed on drop. Pages that nobody touches cost nothing.
pub struct Storage {
    base: usize,
    pub address: Address,
}

impl Storage {
    /// The size of OpenCL's widest type.
    pub const ALIGNMENT: usize = 128;

    pub fn new(size: usize) -> ClResult<Self> {
        // SAFETY: calloc takes any size.
        let base = unsafe { libc::calloc(size.saturating_add(Self::ALIGNMENT), 1) } as usize;
        require(base != 0, CL_OUT_OF_HOST_MEMORY)?;
        Ok(Self {
            base,
            address: Address(base.next_multiple_of(Self::ALIGNMENT)),
        })
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        // SAFETY: `base` came from calloc and is freed only here.
        unsafe { libc::free(self.base as *mut libc::c_void) };
    }
}
