//! The same function with and without zones, for comparing machine code.

use opencl3::{context::Context, device::Device, event::Event};

#[unsafe(no_mangle)]
pub fn launch(_context: &Context, _device: &Device, enqueue: fn(u32) -> &'static Event) -> bool {
    #[cfg(feature = "with-zones")]
    let Ok(gpu) = tracy_opencl::OpenCLCtx::new(_context, _device) else {
        return false;
    };
    #[cfg(feature = "with-zones")]
    gpu.set_name("GPU");
    for pass in 0..3 {
        #[cfg(feature = "with-zones")]
        let _outer = tracy_opencl::zone!(gpu, "pass", color = 0xff0000, callstack = 4);
        #[cfg(feature = "with-zones")]
        let mut zone = tracy_opencl::zone!(gpu, &format!("pass {pass}"));
        let _event = enqueue(pass);
        #[cfg(feature = "with-zones")]
        zone.set_event(_event);
    }
    #[cfg(feature = "with-zones")]
    gpu.collect();
    true
}
