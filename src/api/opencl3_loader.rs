//! The table of OpenCL functions for Rust programs: those of the loader that opencl3 opened.

use std::ffi::c_void;
use std::ptr::null_mut;

use cl3::error_codes::CL_INVALID_OPERATION;
use timing::Loader;
use timing::driver::{Driver, Handle};

use crate::Error;

/// A C function that calls the loader's function of this name, or returns `$missing`.
macro_rules! forward {
    ($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $missing:expr) => {{
        unsafe extern "C" fn forward($($argument: $type),*) -> $result {
            let loader = cl3::load_library().as_ref().ok();
            loader.and_then(|loader| loader.$name($($argument),*)).unwrap_or($missing)
        }
        forward
    }};
    ($name:ident($($argument:ident: $type:ty),*)) => {
        forward!($name($($argument: $type),*) -> i32 = CL_INVALID_OPERATION)
    };
    (info $name:ident) => {
        forward!($name(object: Handle, name: u32, size: usize, value: *mut c_void, needed: *mut usize))
    };
}

pub fn functions() -> Result<Loader, Error> {
    cl3::load_library()
        .as_ref()
        .map_err(|_| Error::NoPlatform)?;
    let driver = Driver {
        retain_event: forward!(clRetainEvent(event: Handle)),
        release_event: forward!(clReleaseEvent(event: Handle)),
        get_event_info: forward!(info clGetEventInfo),
        get_event_profiling_info: forward!(info clGetEventProfilingInfo),
    };
    Ok(Loader {
        driver,
        get_platform_ids: forward!(clGetPlatformIDs(room: u32, platforms: *mut Handle, count: *mut u32)),
        get_device_info: forward!(info clGetDeviceInfo),
        get_platform_info: forward!(info clGetPlatformInfo),
        get_context_info: forward!(info clGetContextInfo),
        retain_context: forward!(clRetainContext(context: Handle)),
        release_context: forward!(clReleaseContext(context: Handle)),
        create_queue: forward!(
            clCreateCommandQueue(context: Handle, device: Handle, properties: u64, status: *mut i32)
                -> Handle = null_mut()
        ),
        release_queue: forward!(clReleaseCommandQueue(queue: Handle)),
        flush: forward!(clFlush(queue: Handle)),
        create_buffer: forward!(
            clCreateBuffer(context: Handle, flags: u64, size: usize, host: *mut c_void, status: *mut i32)
                -> Handle = null_mut()
        ),
        release_buffer: forward!(clReleaseMemObject(buffer: Handle)),
        enqueue_write: forward!(clEnqueueWriteBuffer(
            queue: Handle, buffer: Handle, blocking: u32, offset: usize, size: usize,
            from: *const c_void, count: u32, after: *const Handle, event: *mut Handle
        )),
        enqueue_marker: Some(forward!(
            clEnqueueMarkerWithWaitList(queue: Handle, count: u32, after: *const Handle, event: *mut Handle)
        )),
        create_user_event: Some(forward!(
            clCreateUserEvent(context: Handle, status: *mut i32) -> Handle = null_mut()
        )),
        set_user_event: Some(forward!(clSetUserEventStatus(event: Handle, status: i32))),
        get_queue_info: forward!(info clGetCommandQueueInfo),
        retain_queue: forward!(clRetainCommandQueue(queue: Handle)),
    })
}
