//! `zones.h` through the Rust API. Pointers to contexts cross as references and boxes.

use std::ffi::c_void;
use std::hint::black_box;

use opencl3::types::{cl_context, cl_device_id, cl_event};
use tracy_opencl::{OpenCLCtx, zone};

#[unsafe(no_mangle)]
extern "C" fn zones_are_thread_safe() -> bool {
    true
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zones_create(context: cl_context, device: cl_device_id) -> Box<OpenCLCtx> {
    // SAFETY: the workload program passes live handles.
    Box::new(unsafe { OpenCLCtx::from_raw(context, device) }.expect("cannot profile the device"))
}

#[unsafe(no_mangle)]
extern "C" fn zones_destroy(_: Box<OpenCLCtx>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn zones_submit(
    gpu: &OpenCLCtx,
    count: usize,
    launch: unsafe extern "C" fn(*mut c_void) -> cl_event,
    submitter: *mut c_void,
) {
    for _ in 0..count {
        let mut zone = zone!(gpu, "launch");
        // SAFETY: `launch` takes `submitter`, and returns a live event.
        unsafe { zone.set_raw_event(launch(submitter)) };
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zones_repeat(gpu: &OpenCLCtx, count: usize, event: cl_event, active: bool) {
    for _ in 0..count {
        let mut zone = zone!(gpu, "repeat", active = black_box(active));
        // SAFETY: the workload program passes a live event.
        unsafe { zone.set_raw_event(event) };
    }
}

#[unsafe(no_mangle)]
extern "C" fn zones_collect(gpu: &OpenCLCtx) {
    gpu.collect();
}
