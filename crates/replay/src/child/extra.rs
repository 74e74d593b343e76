//! The further buffers that a trial gives a kernel.

use std::ptr::null;

use anyhow::Result;
use cl3::command_queue::{enqueue_fill_buffer, enqueue_read_buffer};
use cl3::memory::CL_MEM_READ_WRITE;

use super::memory::new_buffer;
use super::opencl::{Owned, Queue, event};
use crate::trial::ExtraBuffer;

pub fn zeroed(queue: &Queue, about: &ExtraBuffer) -> Result<Owned> {
    // Drivers fill faster with a longer pattern.
    let bytes = about.bytes.next_multiple_of(16);
    let (buffer, zeros) = (new_buffer(queue, CL_MEM_READ_WRITE, bytes)?, [0_u8; 16]);
    let (on, pattern) = (queue.handle.0, zeros.as_ptr().cast());
    // SAFETY: the pattern has that size, and the call copies it.
    let filled =
        unsafe { enqueue_fill_buffer(on, buffer.0, pattern, 16, 0, bytes as usize, 0, null()) };
    event(filled, "clEnqueueFillBuffer").map(|_| buffer)
}

pub fn store(queue: &Queue, buffer: &Owned, about: &ExtraBuffer) -> Result<()> {
    let Some(file) = &about.file else {
        return Ok(());
    };
    let mut bytes = vec![0_u8; about.bytes as usize];
    let (on, host) = (queue.handle.0, bytes.as_mut_ptr().cast());
    // SAFETY: there is room, and the read blocks.
    let read = unsafe { enqueue_read_buffer(on, buffer.0, 1, 0, bytes.len(), host, 0, null()) };
    event(read, "clEnqueueReadBuffer")?;
    Ok(std::fs::write(file, bytes)?)
}
