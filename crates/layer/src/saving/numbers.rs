//! Saving gets a call's arguments as numbers. These turn them back.

use std::ffi::{CStr, c_char};

use record::ObjectKind;

use crate::arguments::items;
use crate::call::Call;

/// That of an object which the program holds.
pub fn kind_of(call: &Call, handle: usize) -> Option<ObjectKind> {
    let objects = &call.layer.objects;
    objects.with(handle, |object| Some(object.at(handle).kind))
}

/// Empty for null.
pub unsafe fn array<'a, T>(address: u64, count: u64) -> &'a [T] {
    // SAFETY: the caller vouches for the length.
    unsafe { items(address as *const T, count as usize) }
}

/// Empty for null.
pub unsafe fn text(address: u64) -> String {
    // SAFETY: the caller vouches that it is null or a string.
    let text = (address != 0).then(|| unsafe { CStr::from_ptr(address as *const c_char) });
    text.unwrap_or_default().to_string_lossy().into()
}
