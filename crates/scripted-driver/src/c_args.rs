//! Pointers as entry points receive them. Only a C caller can make these types, and OpenCL obliges
//! it to pass null or memory of the stated size: the unsafe blocks here rest on that.

use crate::{ClResult, require};
use opencl_sys::{CL_INVALID_VALUE, CL_SUCCESS, cl_int};
use std::borrow::Cow;
use std::ffi::{CStr, c_char};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// Empty for null.
    pub fn items(&self, count: usize) -> &[T] {
        if self.is_null() {
            return &[];
        }
        // SAFETY: the caller passed `count` items.
        unsafe { std::slice::from_raw_parts(self.0, count) }
    }

    /// A list of key and value pairs, with the zero that ends it. Empty for null.
    pub fn properties(&self) -> Vec<T>
    where
        T: Default + PartialEq,
    {
        let is_end = |key: &usize| {
            self.items(key + 1)
                .last()
                .is_none_or(|key| *key == T::default())
        };
        let end = (0..).step_by(2).find(is_end).unwrap_or(0);
        self.items(end + 1).to_vec()
    }
}

impl In<u8> {
    pub fn text(&self) -> ClResult<Cow<'_, str>> {
        require(!self.is_null(), CL_INVALID_VALUE)?;
        // SAFETY: the caller passed a C string.
        Ok(unsafe { CStr::from_ptr(self.0.cast::<c_char>()) }.to_string_lossy())
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T: Copy> Out<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// Does nothing for null.
    pub fn set_all(self, items: &[T]) {
        if !self.is_null() {
            // SAFETY: the caller passed room for them, apart from the driver's own memory.
            unsafe { self.0.copy_from_nonoverlapping(items.as_ptr(), items.len()) };
        }
    }

    pub fn set(self, item: T) {
        self.set_all(&[item]);
    }
}

/// The last three arguments of every `clGet…Info`.
pub struct Reply(pub usize, pub Out<u8>, pub Out<usize>);

impl Reply {
    /// `T` is an integer, which has no padding.
    pub fn list<T: Copy + TryInto<i128>>(self, items: &[T]) -> ClResult {
        let Self(room, value, size) = self;
        require(
            value.is_null() || room >= size_of_val(items),
            CL_INVALID_VALUE,
        )?;
        // SAFETY: these are the bytes of `items`, all initialised.
        value.set_all(unsafe {
            std::slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items))
        });
        size.set(size_of_val(items));
        Ok(())
    }

    pub fn one<T: Copy + TryInto<i128>>(self, item: T) -> ClResult {
        self.list(&[item])
    }

    pub fn text(self, text: &str) -> ClResult {
        self.list(&[text.as_bytes(), &[0]].concat())
    }
}

/// Ends a call that returns a handle or an address, and its status through a pointer.
pub fn created(result: ClResult<usize>, status: Out<cl_int>) -> usize {
    status.set(result.err().unwrap_or(CL_SUCCESS));
    result.unwrap_or(0)
}
