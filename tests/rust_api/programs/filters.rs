//! A library that forwards our feature as its own `profile`.
#![deny(warnings)]

use opencl3::{context::Context, device::Device, event::Event};
use tracy_opencl::{Error, OpenCLCtx, zone};

pub struct Filters(OpenCLCtx);

impl Filters {
    pub fn new(context: &Context, device: &Device) -> Result<Self, Error> {
        OpenCLCtx::new(context, device).map(Self)
    }

    pub fn blur(&self, launch: impl FnOnce() -> Event) {
        zone!(self.0, "blur").set_event(&launch());
    }
}
