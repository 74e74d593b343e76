//! Our commands on the program's queue. None blocks, since it may be behind something that only the program can end.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{NonNull, null, null_mut};
use std::sync::Arc;
use std::time::{Duration, Instant};

use opencl_sys::*;
use os::locks::calling_out;
use timing::driver::{Driver, Event, checked, info, text};

use super::blocks::{Block, Place};
use super::setup::Allocation;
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
    source: Option<Arc<Allocation>>,
}

impl Drop for Reading {
    fn drop(&mut self) {
        // The driver may yet use them.
        if self.event.status() != Ok(CL_COMPLETE) {
            std::mem::forget((std::mem::take(&mut self.bytes), self.source.take()));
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

    /// It ends after all earlier commands.
    pub unsafe fn marker(&self) -> Result<Event, Reason> {
        let marker = offered(self.below.clEnqueueMarkerWithWaitList)?;
        // SAFETY: see the module above.
        unsafe { self.enqueue(&[], |on, n, list, out| marker(on, n, list, out)) }
    }

    /// Enqueues the read of a part of a block, or of all of an image.
    pub unsafe fn read(
        &self,
        block: &Block,
        part: Range<usize>,
        waits: &[Ptr],
    ) -> Result<Reading, Reason> {
        let (mut bytes, mut source) = (vec![0_u8; part.len()], None);
        let to = bytes.as_mut_ptr().cast();
        // SAFETY: the part lies within the block, and `Reading` keeps both while the driver may use them.
        let event = unsafe {
            match &block.place {
                place if block.is_hidden => self.read_hidden(place, part, to, waits),
                &Place::Buffer(buffer, offset) => {
                    self.read_buffer(buffer as Ptr, offset + part.start, part.len(), to, waits)
                }
                Place::Image(image, size) => {
                    let (read, image, size) = (
                        offered(self.below.clEnqueueReadImage)?,
                        *image as Ptr,
                        size.as_ptr(),
                    );
                    let origin = [0; 3].as_ptr();
                    self.enqueue(waits, |on, n, list, out| {
                        read(on, image, 0, origin, size, 0, 0, to, n, list, out)
                    })
                }
                Place::Allocation(its) => {
                    let copy = match source.insert(its.clone()).kind.is_usm() {
                        true => self.usm_memcpy().ok_or("the driver cannot copy USM")?,
                        false => offered(self.below.clEnqueueSVMMemcpy)?,
                    };
                    let from = (its.address + part.start) as Ptr;
                    self.enqueue(waits, |on, n, list, out| {
                        copy(on, 0, to, from, part.len(), n, list, out)
                    })
                }
            }
        };
        event.map(|event| Reading {
            event,
            bytes,
            source,
        })
    }

    unsafe fn read_buffer(
        &self,
        from: Ptr,
        start: usize,
        length: usize,
        to: Ptr,
        waits: &[Ptr],
    ) -> Result<Event, Reason> {
        let read = offered(self.below.clEnqueueReadBuffer)?;
        // SAFETY: as in `read`.
        unsafe {
            self.enqueue(waits, |on, n, list, out| {
                read(on, from, 0, start, length, to, n, list, out)
            })
        }
    }

    unsafe fn read_hidden(
        &self,
        from: &Place,
        part: Range<usize>,
        to: Ptr,
        waits: &[Ptr],
    ) -> Result<Event, Reason> {
        let create = offered(self.below.clCreateBuffer)?;
        let release = offered(self.below.clReleaseMemObject)?;
        let copy = offered(self.below.clEnqueueCopyBuffer)?;
        let copy_image = offered(self.below.clEnqueueCopyImageToBuffer)?;
        let (context, length, mut status) = (self.context as Ptr, part.len(), 0);
        // SAFETY: as in `read`. The driver keeps our buffer until its commands have ended.
        unsafe {
            let ours = create(context, CL_MEM_READ_WRITE, length, null_mut(), &mut status);
            checked(status).map_err(refused("making a buffer to read its memory through"))?;
            let copied = self.enqueue(waits, |on, n, list, out| match from {
                &Place::Buffer(from, offset) => {
                    let start = offset + part.start;
                    copy(on, from as Ptr, ours, start, 0, length, n, list, out)
                }
                Place::Image(from, size) => {
                    let (origin, size) = ([0; 3].as_ptr(), size.as_ptr());
                    copy_image(on, *from as Ptr, ours, origin, size, 0, n, list, out)
                }
                Place::Allocation(_) => CL_INVALID_VALUE,
            });
            let read =
                copied.and_then(|its| self.read_buffer(ours, 0, length, to, &[its.handle()]));
            release(ours);
            read
        }
    }

    pub unsafe fn flush(&self, queue: Ptr) {
        // SAFETY: the caller vouches for the queue.
        self.below
            .clFlush
            .map(|flush| calling_out(|| unsafe { flush(queue) }));
    }

    /// `call` takes the queue, the wait list's length, the list, and the place for the event.
    unsafe fn enqueue(
        &self,
        waits: &[Ptr],
        call: impl FnOnce(Ptr, u32, *const Ptr, *mut Ptr) -> i32,
    ) -> Result<Event, Reason> {
        let (queue, mut event) = (self.handle as Ptr, null_mut());
        let list = if waits.is_empty() {
            null()
        } else {
            waits.as_ptr()
        };
        let status = calling_out(|| call(queue, waits.len() as u32, list, &mut event));
        checked(status).map_err(refused("reading its memory"))?;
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
