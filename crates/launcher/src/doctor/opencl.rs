//! The test program. The loader is opened at run time, so the launcher starts without one.

#![allow(unsafe_code)]

use std::ptr::{null, null_mut};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{self, CL_DEVICE_TYPE_ALL};
use opencl3::error_codes::{ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_WRITE_ONLY};
use opencl3::platform::{Platform, get_platforms};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use serde::{Deserialize, Serialize};

pub const KERNEL: &str = "tracy_opencl_doctor";
const ANSWER: i32 = 42;

#[derive(Serialize, Deserialize)]
pub struct Device {
    pub platform: String,
    pub name: String,
    pub timer_resolution_ns: Option<usize>,
    pub has_host_timer: bool,
    /// Why the test kernel did not run.
    pub failure: Option<String>,
}

/// Runs the test kernel on every device, and passes on what became of each.
pub fn try_each_device(mut report: impl FnMut(&Device) -> Result<()>) -> Result<()> {
    let platforms = get_platforms();
    if let Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) = platforms {
        bail!("cannot open the loader");
    }
    // A loader with no driver gives an error too.
    for platform in platforms.unwrap_or_default() {
        for device in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            report(&examine(platform, &device::Device::new(device)))?;
        }
    }
    Ok(())
}

fn examine(platform: Platform, device: &device::Device) -> Device {
    // An older platform has no dispatch entry for the host timer, and calling it would crash.
    let version = platform.version().unwrap_or_default();
    let is_recent = version.strip_prefix("OpenCL ") >= Some("2.1");
    Device {
        platform: platform.name().unwrap_or("unnamed".into()),
        name: device.name().unwrap_or("unnamed".into()),
        timer_resolution_ns: device.profiling_timer_resolution().ok(),
        has_host_timer: is_recent && device.get_device_and_host_timer().is_ok(),
        failure: run_kernel(device).err().map(|error| format!("{error:#}")),
    }
}

/// With no profiling, as in the programs that the layer is for.
fn run_kernel(device: &device::Device) -> Result<()> {
    let source = format!("kernel void {KERNEL}(global int *out) {{ *out = {ANSWER}; }}");
    let context = Context::from_device(device).context("clCreateContext")?;
    let queue = CommandQueue::create_default(&context, 0).context("clCreateCommandQueue")?;
    let program = Program::create_and_build_from_source(&context, &source, "")
        .map_err(|log| anyhow!("clBuildProgram: {log}"))?;
    let kernel = Kernel::create(&program, KERNEL).context("clCreateKernel")?;
    let mut answer = [0_i32];
    // SAFETY: the kernel's one argument is a buffer of one `int`, and the read blocks.
    unsafe {
        let buffer =
            Buffer::create(&context, CL_MEM_WRITE_ONLY, 1, null_mut()).context("clCreateBuffer")?;
        kernel.set_arg(0, &buffer).context("clSetKernelArg")?;
        queue
            .enqueue_nd_range_kernel(kernel.get(), 1, null(), &1, null(), &[])
            .context("clEnqueueNDRangeKernel")?;
        queue
            .enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut answer, &[])
            .context("clEnqueueReadBuffer")?;
    }
    queue.finish().context("clFinish")?;
    let [answer] = answer;
    ensure!(answer == ANSWER, "it gave {answer} instead of {ANSWER}");
    Ok(())
}
