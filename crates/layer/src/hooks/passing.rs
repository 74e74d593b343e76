//! Passes a call on, and notes what it came to.

use opencl_sys::CL_SUCCESS;

use crate::arguments::{Ptr, Returned, StatusOut};
use crate::call::Call;

#[inline(always)]
pub fn pass<R: Returned>(call: &mut Call, next: impl FnOnce() -> R) -> R {
    let result = call.time(next);
    call.outcome = result.outcome(CL_SUCCESS);
    result
}

/// For a function that stores its status, where the program may have given no place for it.
pub unsafe fn pass_with_status(
    call: &mut Call,
    out: StatusOut,
    next: impl FnOnce(StatusOut) -> Ptr,
) -> Ptr {
    const UNTOUCHED: i32 = i32::MAX;
    let mut status = UNTOUCHED;
    let result = call.time(|| next(&mut status));
    let stored = (status != UNTOUCHED).then_some(status);
    call.outcome = result.outcome(stored.unwrap_or(CL_SUCCESS));
    if stored.is_some() && !out.is_null() {
        // SAFETY: the program gave this place for the status.
        unsafe { out.write(status) };
    }
    result
}
