//! The OpenCL functions that the library calls, as the program reaches them.

use std::ffi::c_void;

use opencl_sys::{cl_int, cl_uint};
use tables::{TracyCLLoader, typed};

use crate::driver::{Driver, GetInfo, Handle, RetainOrRelease};

type Status = *mut cl_int;
pub(crate) type WaitList = *const Handle;

#[derive(Clone, Copy, Debug)]
pub struct Loader {
    /// Those for events.
    pub driver: Driver,
    pub get_platform_ids: unsafe extern "C" fn(cl_uint, *mut Handle, *mut cl_uint) -> cl_int,
    pub get_device_info: GetInfo,
    pub get_platform_info: GetInfo,
    pub get_context_info: GetInfo,
    pub retain_context: RetainOrRelease,
    pub release_context: RetainOrRelease,
    pub create_queue: unsafe extern "C" fn(Handle, Handle, u64, Status) -> Handle,
    pub release_queue: RetainOrRelease,
    pub flush: RetainOrRelease,
    pub create_buffer: unsafe extern "C" fn(Handle, u64, usize, *mut c_void, Status) -> Handle,
    pub release_buffer: RetainOrRelease,
    #[allow(clippy::type_complexity, reason = "it is clEnqueueWriteBuffer's")]
    pub enqueue_write: unsafe extern "C" fn(
        Handle,
        Handle,
        cl_uint,
        usize,
        usize,
        *const c_void,
        cl_uint,
        WaitList,
        *mut Handle,
    ) -> cl_int,
    /// Absent before OpenCL 1.2.
    pub enqueue_marker:
        Option<unsafe extern "C" fn(Handle, cl_uint, WaitList, *mut Handle) -> cl_int>,
    /// `clCreateUserEvent` and `clSetUserEventStatus`, absent before OpenCL 1.1.
    pub create_user_event: Option<unsafe extern "C" fn(Handle, Status) -> Handle>,
    pub set_user_event: Option<unsafe extern "C" fn(Handle, cl_int) -> cl_int>,
    pub get_queue_info: GetInfo,
    pub retain_queue: RetainOrRelease,
}

impl Loader {
    /// `None` if the table lacks a function that is needed.
    ///
    /// # Safety
    /// Each field must hold the function that it is named after.
    pub unsafe fn from_table(table: &TracyCLLoader) -> Option<Self> {
        // SAFETY: the caller vouches for the table.
        unsafe {
            let driver = Driver {
                retain_event: typed(table.retain_event)?,
                release_event: typed(table.release_event)?,
                get_event_info: typed(table.get_event_info)?,
                get_event_profiling_info: typed(table.get_event_profiling_info)?,
            };
            Some(Self {
                driver,
                get_platform_ids: typed(table.get_platform_ids)?,
                get_device_info: typed(table.get_device_info)?,
                get_platform_info: typed(table.get_platform_info)?,
                get_context_info: typed(table.get_context_info)?,
                retain_context: typed(table.retain_context)?,
                release_context: typed(table.release_context)?,
                create_queue: typed(table.create_command_queue)?,
                release_queue: typed(table.release_command_queue)?,
                flush: typed(table.flush)?,
                create_buffer: typed(table.create_buffer)?,
                release_buffer: typed(table.release_mem_object)?,
                enqueue_write: typed(table.enqueue_write_buffer)?,
                enqueue_marker: typed(table.enqueue_marker_with_wait_list),
                create_user_event: typed(table.create_user_event),
                set_user_event: typed(table.set_user_event_status),
                get_queue_info: typed(table.get_command_queue_info)?,
                retain_queue: typed(table.retain_command_queue)?,
            })
        }
    }
}
