//! An OpenCL driver for tests, which does on request what real drivers cannot be made to do.
//! `include/scripted_driver.h` is its manual.

#![allow(non_snake_case, non_upper_case_globals, non_camel_case_types)]

mod api;
mod audit;
mod c_args;
mod clock;
mod command;
mod controls;
mod counters;
mod dispatch;
mod entry;
mod habits;
mod handle;
mod key_values;
mod layer;
mod ordering;
mod script;
mod settings;
mod storage;

/// A value, or the OpenCL error code to return.
type ClResult<T = ()> = Result<T, opencl_sys::cl_int>;

/// Fails with `error` unless `condition` holds.
fn require(condition: bool, error: opencl_sys::cl_int) -> ClResult {
    if condition { Ok(()) } else { Err(error) }
}

/// A panic cannot unwind out of an entry point, so no caller ever meets a poisoned lock.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
