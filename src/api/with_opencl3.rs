//! The part of the API that takes opencl3's types, on the targets where that crate compiles.

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::event::Event;

use super::handles::{Launch, Queue, cl_command_queue, cl_event, handles};
use super::{OpenCLCtx, OpenCLCtxScope};
use crate::Error;

impl OpenCLCtx {
    /// Starts Tracy's client if nobody has. The context is named after its device.
    ///
    /// # Errors
    /// If the device is not in the context or refuses profiling queues; see [`Error`].
    #[inline]
    pub fn new(context: &Context, device: &Device) -> Result<Self, Error> {
        // SAFETY: the wrappers keep their handles alive.
        unsafe { Self::from_raw(context.get(), device.id()) }
    }
}

impl OpenCLCtxScope<'_> {
    /// Makes the zone cover this event's command. With several, it runs from the earliest START to
    /// the latest END. The event may be dropped at once.
    #[inline]
    pub fn set_event(&mut self, event: &Event) {
        // SAFETY: the wrapper keeps its handle alive.
        unsafe { self.set_raw_event(event.get()) }
    }
}

handles! {
    Queue::__handle -> cl_command_queue, [] CommandQueue = |queue| queue.get();
    Launch::event -> cl_event, [] Event = |event| event.get();
}
