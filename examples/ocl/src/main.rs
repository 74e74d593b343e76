//! Zones for the `ocl` crate, with our feature of that name.
//!
//! ```sh
//! # waits for a viewer before it exits
//! TRACY_NO_EXIT=1 cargo run -p tracy-opencl-example-ocl --features tracy
//! ```

use std::error::Error;

use ocl::flags::{DEVICE_TYPE_ALL, DEVICE_TYPE_GPU, QUEUE_PROFILING_ENABLE};
use ocl::{Device, DeviceType, Event, Platform, ProQue};
use tracy_opencl::{OpenCLCtx, queue_zone, zone};

const COUNT: u32 = 1 << 16;
const SQUARE: &str =
    "kernel void square(global uint *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }";

fn main() -> Result<(), Box<dyn Error>> {
    let platforms = Platform::list_from_core(ocl::core::get_platform_ids()?);
    let (platform, device) = find_device(&platforms, DEVICE_TYPE_GPU)
        .or_else(|| find_device(&platforms, DEVICE_TYPE_ALL))
        .ok_or("there is no OpenCL device")?;
    println!("Device: {}", device.name()?);

    let work = ProQue::builder()
        .platform(platform)
        .device(device)
        .queue_properties(QUEUE_PROFILING_ENABLE)
        .src(SQUARE)
        .dims(COUNT)
        .build()?;
    let buffer = work.create_buffer::<u32>()?;
    let square = work.kernel_builder("square").arg(&buffer).build()?;
    let mut numbers: Vec<u32> = (0..COUNT).collect();

    let gpu = OpenCLCtx::from_ocl(work.context(), device)?;
    {
        let (mut zone, mut event) = (zone!(gpu, "upload"), Event::empty());
        buffer.write(&numbers).enew(&mut event).enq()?;
        zone.set_ocl_event(&event);
    }
    {
        let _zone = queue_zone!(gpu, work.queue(), "square");
        // SAFETY: the buffer has one number for each work item.
        unsafe { square.enq()? };
    }
    {
        let (mut zone, mut event) = (zone!(gpu, "download"), Event::empty());
        buffer.read(&mut numbers).enew(&mut event).enq()?;
        zone.set_ocl_event(&event);
    }
    work.finish()?;
    gpu.collect();

    let wrong = (0..COUNT)
        .zip(numbers)
        .filter(|&(n, got)| got != n * n)
        .count();
    println!("{COUNT} squares, {wrong} wrong");
    if wrong > 0 {
        return Err("the device's result differs from the host's".into());
    }
    Ok(())
}

fn find_device(platforms: &[Platform], kind: DeviceType) -> Option<(Platform, Device)> {
    platforms.iter().find_map(|&platform| {
        let devices = Device::list(platform, Some(kind)).ok()?;
        Some((platform, *devices.first()?))
    })
}
