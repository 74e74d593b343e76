//! Finds the edges in a few frames, with a zone for each step. Without `tracy` there are none.
//!
//! ```sh
//! # waits for a viewer before it exits
//! TRACY_NO_EXIT=1 cargo run --example pipeline --features tracy
//! ```

mod image;

use std::error::Error;
use std::ptr::null_mut;

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device, get_all_devices};
use opencl3::event::Event;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};
use tracy_opencl::{OpenCLCtx, zone};

use image::{FRAMES, HEIGHT, KERNELS, PIXELS, WIDTH};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let device = best_device()?;
    println!("Device: {}", device.name()?);

    let context = Context::from_device(&device)?;
    // Zones take their times from the queue's profiling.
    let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?;
    let program = Program::create_and_build_from_source(&context, KERNELS, "")?;
    let gray = Kernel::create(&program, "gray")?;
    let blur = Kernel::create(&program, "blur")?;
    let find_edges = Kernel::create(&program, "edges")?;
    // SAFETY: no host memory is passed.
    let buffer =
        |size| unsafe { Buffer::<u8>::create(&context, CL_MEM_READ_WRITE, size, null_mut()) };
    let (mut color, front, back) = (buffer(4 * PIXELS)?, buffer(PIXELS)?, buffer(PIXELS)?);

    let gpu = OpenCLCtx::new(&context, &device)?;

    let mut wrong = 0;
    for frame in 0..FRAMES {
        let rgba = image::draw_frame(frame);
        let mut edges = vec![0; PIXELS];
        {
            // A parent covers its children, and needs no event.
            let _frame = zone!(gpu, "frame");
            {
                let mut zone = zone!(gpu, "upload", color = 0x3080c0);
                // SAFETY: the buffer is as large as `rgba`, and the call returns once it has read it.
                let event =
                    unsafe { queue.enqueue_write_buffer(&mut color, CL_BLOCKING, 0, &rgba, &[])? };
                zone.set_event(&event);
            }
            {
                let mut zone = zone!(gpu, "gray");
                zone.set_event(&launch(&queue, &gray, &color, &front)?);
            }
            {
                let mut zone = zone!(gpu, "blur");
                zone.set_event(&launch(&queue, &blur, &front, &back)?);
            }
            {
                let mut zone = zone!(gpu, "edges");
                zone.set_event(&launch(&queue, &find_edges, &back, &front)?);
            }
            {
                let mut zone = zone!(gpu, "download", color = 0x30a060);
                // SAFETY: the buffer is as large as `edges`, which is left alone until the queue has finished.
                let event = unsafe {
                    queue.enqueue_read_buffer(&front, CL_NON_BLOCKING, 0, &mut edges, &[])?
                };
                zone.set_event(&event);
            }
        }
        queue.finish()?;
        gpu.collect(); // cheapest right after a wait
        wrong += image::count_wrong_pixels(&rgba, &edges);
    }

    println!("{FRAMES} frames, {wrong} wrong pixels");
    if wrong > 0 {
        return Err("the device's result differs from the host's".into());
    }
    Ok(())
}

fn best_device() -> Result<Device> {
    let first = |kind| get_all_devices(kind).map(|devices| devices.first().copied());
    let id = first(CL_DEVICE_TYPE_GPU)?.or(first(CL_DEVICE_TYPE_ALL)?);
    Ok(Device::new(id.ok_or("there is no OpenCL device")?))
}

fn launch(
    queue: &CommandQueue,
    kernel: &Kernel,
    input: &Buffer<u8>,
    output: &Buffer<u8>,
) -> Result<Event> {
    // SAFETY: each kernel takes two buffers, and stays within WIDTH x HEIGHT pixels of them.
    let event = unsafe {
        ExecuteKernel::new(kernel)
            .set_arg(input)
            .set_arg(output)
            .set_global_work_sizes(&[WIDTH, HEIGHT])
            .enqueue_nd_range(queue)?
    };
    Ok(event)
}
