//! Handles that release themselves, and errors that name their call.

use std::ffi::c_void;
use std::ptr::null_mut;

use anyhow::{Result, anyhow};
use cl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, create_command_queue, release_command_queue};
use cl3::context::{create_context, release_context};
use cl3::event::release_event;
use record::text::StatusName;

pub type Handle = *mut c_void;

pub trait Status<T> {
    fn of(self, call: &str) -> Result<T>;
}

impl<T> Status<T> for Result<T, i32> {
    fn of(self, call: &str) -> Result<T> {
        self.map_err(|status| anyhow!("{call} gave {}", StatusName(status)))
    }
}

pub fn checked(status: i32) -> Result<(), i32> {
    if status == 0 { Ok(()) } else { Err(status) }
}

/// A handle, with the function that releases it.
pub struct Owned(pub Handle, pub unsafe fn(Handle) -> Result<(), i32>);

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this is the reference that we hold.
        let _ = unsafe { (self.1)(self.0) };
    }
}

/// The event of a command that has been enqueued.
pub fn event(enqueued: Result<Handle, i32>, call: &str) -> Result<Owned> {
    Ok(Owned(enqueued.of(call)?, release_event))
}

pub fn text(property: Result<Vec<u8>, i32>) -> String {
    let text = String::from_utf8_lossy(property.as_deref().unwrap_or_default());
    text.trim_end_matches('\0').trim().into()
}

/// A property that is one size or several. Empty if the driver refuses.
pub fn sizes(property: Result<Vec<u8>, i32>) -> Vec<u64> {
    let sizes = property.as_deref().unwrap_or_default().as_chunks().0.iter();
    sizes
        .map(|&size| usize::from_ne_bytes(size) as u64)
        .collect()
}

/// An in-order queue with profiling, in a context of its own.
pub struct Queue {
    pub device: Handle,
    pub handle: Owned,
    pub context: Owned,
}

impl Queue {
    pub fn new(device: Handle) -> Result<Self> {
        let context = create_context(&[device], std::ptr::null(), None, null_mut());
        let context = Owned(context.of("clCreateContext")?, release_context);
        // SAFETY: the device is the context's.
        let queue = unsafe { create_command_queue(context.0, device, CL_QUEUE_PROFILING_ENABLE) };
        Ok(Self {
            device,
            handle: Owned(queue.of("clCreateCommandQueue")?, release_command_queue),
            context,
        })
    }
}
