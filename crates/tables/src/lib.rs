//! The tables of functions that cross the C ABI: from a program to the library, and between the
//! library and the layer. Each side may be of another release.
//!
//! A table begins with its size and may grow at its end. Nothing else about it may change.

mod client;
pub mod layer;
mod loader;
mod program;

pub use program::*;

/// Reads a table that begins with its size. What an older writer did not fill is zero.
///
/// # Safety
/// The table must be null or have the size that it states, and its fields take any bytes.
pub unsafe fn sized<T: Default>(table: *const T) -> T {
    let mut copy = T::default();
    if !table.is_null() {
        // SAFETY: the caller vouches for the table.
        unsafe {
            let size = (table.cast::<u32>().read() as usize).min(size_of::<T>());
            table
                .cast::<u8>()
                .copy_to_nonoverlapping((&raw mut copy).cast(), size);
        }
    }
    copy
}

/// # Safety
/// `F` must be the type of the function.
pub unsafe fn typed<F>(function: TracyCLFunction) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<TracyCLFunction>()) };
    // SAFETY: the caller vouches for the type.
    function.map(|function| unsafe { std::mem::transmute_copy(&function) })
}

/// A function's address as a field of a table. Whoever calls it must first give it its type back.
#[allow(clippy::not_unsafe_ptr_arg_deref, reason = "it is only converted")]
pub fn untyped(address: *const ()) -> TracyCLFunction {
    // SAFETY: null is `None`, and the result cannot be called in safe code.
    unsafe { std::mem::transmute(address) }
}
