//! Our commands on the program's queue. None blocks, since it may be behind something that only the program can end.

use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};
use std::time::{Duration, Instant};

use opencl_sys::*;
use os::locks::calling_out;
use timing::driver::{Driver, Event, checked, info, text};

use super::blocks::{Block, Place};
use super::{Reason, offered, refused};
use crate::arguments::{Below, Ptr};

type Memcpy =
    unsafe extern "C" fn(Ptr, u32, Ptr, *const c_void, usize, u32, *const Ptr, *mut Ptr) -> i32;

/// The program's queue. It is live only during the program's call.
#[derive(Clone, Copy)]
pub struct Queue {
    pub below: Below,
    pub driver: &'static Driver,
    pub handle: usize,
    pub device: usize,
    pub context: usize,
    pub is_in_order: bool,
}

/// Bytes that the driver is reading, or has read.
pub struct Reading {
    pub event: Event,
    pub bytes: Vec<u8>,
}

impl Drop for Reading {
    fn drop(&mut self) {
        // The driver may yet write to them.
        if self.event.status() != Ok(CL_COMPLETE) {
            std::mem::forget(std::mem::take(&mut self.bytes));
        }
    }
}

/// Whether the command has completed within that time.
pub fn has_ended(event: &Event, patience: Duration) -> Result<bool, Reason> {
    let began = Instant::now();
    loop {
        match event.status().map_err(refused("clGetEventInfo"))? {
            CL_COMPLETE => return Ok(true),
            ..0 => return Err("it failed, or a command before it did".into()),
            _ if began.elapsed() >= patience => return Ok(false),
            _ => std::thread::sleep((began.elapsed() / 8).min(Duration::from_millis(2))),
        }
    }
}

impl Queue {
    pub unsafe fn new(
        below: Below,
        handle: Ptr,
        known: &crate::queues::Queue,
    ) -> Result<Self, Reason> {
        let (get, device) = (offered(below.clGetCommandQueueInfo)?, known.device.handle);
        // SAFETY: each property is read as its own type.
        unsafe {
            let version = text(
                offered(below.clGetDeviceInfo)?,
                device as Ptr,
                CL_DEVICE_VERSION,
            );
            if version.is_none_or(|version| version.as_str() < "OpenCL 1.2") {
                return Err("saving needs a device with OpenCL 1.2".into());
            }
            let flags = info::<u64>(get, handle, CL_QUEUE_PROPERTIES)
                .map_err(refused("clGetCommandQueueInfo"))?;
            Ok(Self {
                below,
                driver: known.device.timing.driver,
                handle: handle as usize,
                device,
                context: info(get, handle, CL_QUEUE_CONTEXT)
                    .map_err(refused("clGetCommandQueueInfo"))?,
                is_in_order: flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
            })
        }
    }

    /// It ends after those events, or after all earlier commands if there are none.
    pub unsafe fn marker(&self, count: u32, events: *const Ptr) -> Result<Event, Reason> {
        let marker = offered(self.below.clEnqueueMarkerWithWaitList)?;
        // SAFETY: the driver checks the list.
        unsafe {
            self.enqueue("a marker", |queue, event| {
                marker(queue, count, events, event)
            })
        }
    }

    /// Enqueues the read of a part of a block, or of all of an image.
    pub unsafe fn read(
        &self,
        block: &Block,
        start: usize,
        length: usize,
        after: &Event,
    ) -> Result<Reading, Reason> {
        let (below, mut bytes, after) = (self.below, vec![0_u8; length], &after.handle());
        let (to, origin): (Ptr, _) = (bytes.as_mut_ptr().cast(), [0; 3].as_ptr());
        let (what, read_buffer) = ("reading its memory", offered(below.clEnqueueReadBuffer)?);
        // SAFETY: the range lies within the block, and `Reading` keeps the bytes while the driver may write them.
        let event = unsafe {
            match &block.place {
                Place::Allocation(its) => {
                    let copy = match its.kind.is_usm() {
                        true => self.usm_memcpy().ok_or("the driver cannot copy USM")?,
                        false => offered(below.clEnqueueSVMMemcpy)?,
                    };
                    self.enqueue(what, |queue, event| {
                        copy(
                            queue,
                            0,
                            to,
                            (its.address + start) as _,
                            length,
                            1,
                            after,
                            event,
                        )
                    })
                }
                place if block.is_hidden => {
                    let (create, release) = (
                        offered(below.clCreateBuffer)?,
                        offered(below.clReleaseMemObject)?,
                    );
                    let mut status = 0;
                    let ours = create(
                        self.context as Ptr,
                        CL_MEM_READ_WRITE,
                        length,
                        null_mut(),
                        &mut status,
                    );
                    checked(status)
                        .map_err(refused("making a buffer to read its memory through"))?;
                    let read = self
                        .copy(place, start, length, ours, after)
                        .and_then(|copied| {
                            self.enqueue(what, |queue, event| {
                                read_buffer(
                                    queue,
                                    ours,
                                    0,
                                    0,
                                    length,
                                    to,
                                    1,
                                    &copied.handle(),
                                    event,
                                )
                            })
                        });
                    release(ours);
                    read
                }
                &Place::Buffer(buffer, offset) => self.enqueue(what, |queue, event| {
                    read_buffer(
                        queue,
                        buffer as Ptr,
                        0,
                        offset + start,
                        length,
                        to,
                        1,
                        after,
                        event,
                    )
                }),
                Place::Image(image, size) => {
                    let read = offered(below.clEnqueueReadImage)?;
                    self.enqueue(what, |queue, event| {
                        read(
                            queue,
                            *image as Ptr,
                            0,
                            origin,
                            size.as_ptr(),
                            0,
                            0,
                            to,
                            1,
                            after,
                            event,
                        )
                    })
                }
            }
        };
        event.map(|event| Reading { event, bytes })
    }

    unsafe fn copy(
        &self,
        from: &Place,
        start: usize,
        length: usize,
        to: Ptr,
        after: &Ptr,
    ) -> Result<Event, Reason> {
        let (copy, copy_image) = (
            offered(self.below.clEnqueueCopyBuffer)?,
            offered(self.below.clEnqueueCopyImageToBuffer)?,
        );
        // SAFETY: as in `read`.
        unsafe {
            self.enqueue("copying its memory", |queue, event| match from {
                &Place::Buffer(buffer, offset) => copy(
                    queue,
                    buffer as Ptr,
                    to,
                    offset + start,
                    0,
                    length,
                    1,
                    after,
                    event,
                ),
                Place::Image(image, size) => copy_image(
                    queue,
                    *image as Ptr,
                    to,
                    [0; 3].as_ptr(),
                    size.as_ptr(),
                    0,
                    1,
                    after,
                    event,
                ),
                Place::Allocation(_) => CL_INVALID_VALUE,
            })
        }
    }

    pub unsafe fn flush(&self, queue: Ptr) {
        // SAFETY: the caller vouches for the queue.
        self.below
            .clFlush
            .map(|flush| calling_out(|| unsafe { flush(queue) }));
    }

    unsafe fn enqueue(
        &self,
        what: &'static str,
        call: impl FnOnce(Ptr, *mut Ptr) -> i32,
    ) -> Result<Event, Reason> {
        let (queue, mut event) = (self.handle as Ptr, null_mut());
        checked(calling_out(|| call(queue, &mut event))).map_err(refused(what))?;
        let event = NonNull::new(event).ok_or("the driver gave no event")?;
        // SAFETY: the queue is live, and the event is ours.
        unsafe {
            self.flush(queue);
            Ok(Event::adopt(self.driver, event))
        }
    }

    unsafe fn usm_memcpy(&self) -> Option<Memcpy> {
        let (get, find) = (
            self.below.clGetDeviceInfo?,
            self.below.clGetExtensionFunctionAddressForPlatform?,
        );
        // SAFETY: the device is live, and the function of that name has that type.
        unsafe {
            let platform = info::<usize>(get, self.device as Ptr, CL_DEVICE_PLATFORM).ok()?;
            std::mem::transmute::<Ptr, Option<Memcpy>>(find(
                platform as Ptr,
                c"clEnqueueMemcpyINTEL".as_ptr(),
            ))
        }
    }
}
