//! Prints what creating a context from each kind of input gives.

use std::ptr::null_mut;

use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use tracy_opencl::OpenCLCtx;

fn main() {
    let devices = get_all_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
    let context = devices
        .first()
        .map(|&id| Context::from_device(&Device::new(id)).unwrap());
    let live = context.as_ref().map_or(null_mut(), Context::get);
    let (context, device) = match std::env::args().nth(1).unwrap().as_str() {
        "null-context" => (null_mut(), devices[0]),
        "null-device" => (live, null_mut()),
        "other-device" => (live, devices[1]),
        "first-device" => (live, devices[0]),
        _ => (null_mut(), null_mut()),
    };
    // SAFETY: the handles are live or null.
    let error = unsafe { OpenCLCtx::from_raw(context, device) }.unwrap_err();
    println!("{error:?}: {error}");
}
