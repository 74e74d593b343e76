//! The machine's first OpenCL device, and work whose times the driver reports on stdout.
#![allow(dead_code, reason = "each program uses a part")]

use std::ptr::null_mut;
use std::sync::Mutex;

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::event::{Event, retain_event};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};

const MEBIBYTE: usize = 1 << 20;

pub struct Machine {
    pub device: Device,
    pub context: Context,
    pub queue: CommandQueue,
    from: Buffer<u8>,
    work: Mutex<(Buffer<u8>, Vec<(String, Event)>)>,
}

impl Machine {
    pub fn open() -> Self {
        let device = Device::new(get_all_devices(CL_DEVICE_TYPE_ALL).unwrap()[0]);
        let context = Context::from_device(&device).unwrap();
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE).unwrap();
        // SAFETY: there is no host pointer.
        let buffer = || {
            unsafe { Buffer::create(&context, CL_MEM_READ_WRITE, 4 * MEBIBYTE, null_mut()) }
                .unwrap()
        };
        let (from, work) = (buffer(), Mutex::new((buffer(), Vec::new())));
        Self {
            device,
            context,
            queue,
            from,
            work,
        }
    }

    /// Enqueues a copy for the zone `name`. Sizes vary, so that one command cannot pass for the next.
    pub fn work(&self, name: &str) -> Event {
        let (to, events) = &mut *self.work.lock().unwrap();
        let size = (events.len() % 4 + 1) * MEBIBYTE;
        // SAFETY: both buffers have room, and the second wrapper gets a reference of its own.
        unsafe {
            let event = self
                .queue
                .enqueue_copy_buffer(&self.from, to, 0, 0, size, &[])
                .unwrap();
            retain_event(event.get()).unwrap();
            events.push((name.into(), Event::new(event.get())));
            event
        }
    }

    /// Waits for the work, prints its times, and releases its events before any has been collected.
    pub fn finish(&self) {
        self.queue.finish().unwrap();
        for (name, event) in self.work.lock().unwrap().1.drain(..) {
            let (start, end) = (
                event.profiling_command_start(),
                event.profiling_command_end(),
            );
            println!("driver {name} {} {}", start.unwrap(), end.unwrap());
        }
    }
}
