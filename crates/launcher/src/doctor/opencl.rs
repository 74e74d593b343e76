//! The few OpenCL calls of the test program. The loader is opened at run time, so the launcher starts without one.

use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::ManuallyDrop;
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
use libloading::Library;
use serde::{Deserialize, Serialize};

pub const KERNEL: &str = "tracy_opencl_doctor";
const ANSWER: i32 = 42;

const CL_PLATFORM_NAME: u32 = 0x0902;
const CL_DEVICE_PROFILING_TIMER_RESOLUTION: u32 = 0x1025;
const CL_DEVICE_NAME: u32 = 0x102B;
const CL_PLATFORM_VERSION: u32 = 0x0901;
const CL_DEVICE_TYPE_ALL: u64 = 0xFFFF_FFFF;
const CL_MEM_WRITE_ONLY: u64 = 2;
const CL_TRUE: u32 = 1;
const MOST_HANDLES: usize = 256;

type Handle = *mut c_void;
/// An optional pointer argument.
type Unused = *const c_void;
const NONE: Unused = null();

#[derive(Serialize, Deserialize)]
pub struct Device {
    pub platform: String,
    pub name: String,
    pub timer_resolution_ns: Option<usize>,
    pub has_host_timer: bool,
    /// Why the test kernel did not run.
    pub failure: Option<String>,
}

/// Calls a function of the loader, whose signature is given by the typed arguments.
macro_rules! call {
    ($loader:expr, $name:ident($($argument:expr => $type:ty),*) -> $result:ty) => {
        $loader.get::<unsafe extern "C" fn($($type),*) -> $result>(stringify!($name).as_bytes())?($($argument),*)
    };
}

/// Calls a function that returns a status, and returns from the caller if it failed.
macro_rules! check {
    ($loader:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        let status = call!($loader, $name($($argument => $type),*) -> i32);
        ensure!(status == 0, "{} gave error {status}", stringify!($name));
    }};
}

/// Likewise for a function that returns a handle and takes a status pointer last.
macro_rules! create {
    ($loader:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        let mut status = 0;
        let handle = call!($loader, $name($($argument => $type,)* &mut status => *mut i32) -> Handle);
        ensure!(status == 0, "{} gave error {status}", stringify!($name));
        handle
    }};
}

/// Runs the test kernel on every device, and passes on what became of each.
pub fn try_each_device(mut report: impl FnMut(&Device) -> Result<()>) -> Result<()> {
    // SAFETY: an OpenCL loader is safe to load. It stays loaded, since drivers keep threads until exit.
    let loader = ManuallyDrop::new(
        unsafe { Library::new(crate::loader::LOADER) }.context("cannot open the loader")?,
    );
    for platform in platforms(&loader)? {
        for device in devices(&loader, platform)? {
            report(&examine(&loader, platform, device)?)?;
        }
    }
    Ok(())
}

/// A loader with no driver gives an error, and the list stays empty.
fn platforms(loader: &Library) -> Result<Vec<Handle>> {
    let (mut found, mut count) = (vec![null_mut(); MOST_HANDLES], 0);
    // SAFETY: the signature is that of CL/cl.h, and the list has the room that we state.
    unsafe {
        call!(loader, clGetPlatformIDs(MOST_HANDLES as u32 => u32, found.as_mut_ptr() => *mut Handle, &mut count => *mut u32) -> i32)
    };
    found.truncate(count as usize);
    Ok(found)
}

fn devices(loader: &Library, platform: Handle) -> Result<Vec<Handle>> {
    let (mut found, mut count) = (vec![null_mut(); MOST_HANDLES], 0);
    // SAFETY: as above, and the platform came from this loader.
    unsafe {
        call!(loader, clGetDeviceIDs(platform => Handle, CL_DEVICE_TYPE_ALL => u64, MOST_HANDLES as u32 => u32,
            found.as_mut_ptr() => *mut Handle, &mut count => *mut u32) -> i32)
    };
    found.truncate(count as usize);
    Ok(found)
}

/// `function` is `clGetPlatformInfo` or `clGetDeviceInfo`, whichever suits `handle`.
fn info(loader: &Library, function: &str, handle: Handle, name: u32) -> Option<Vec<u8>> {
    type GetInfo = unsafe extern "C" fn(Handle, u32, usize, *mut u8, *mut usize) -> i32;
    let (mut value, mut size) = (vec![0; 4096], 0);
    // SAFETY: both functions have this signature, and the buffer has the size that we state.
    let status = unsafe {
        loader.get::<GetInfo>(function.as_bytes()).ok()?(
            handle,
            name,
            value.len(),
            value.as_mut_ptr(),
            &mut size,
        )
    };
    value.truncate(size);
    (status == 0).then_some(value)
}

fn examine(loader: &Library, platform: Handle, device: Handle) -> Result<Device> {
    let text = |function, handle, name| {
        let value = info(loader, function, handle, name).unwrap_or_default();
        CStr::from_bytes_until_nul(&value)
            .unwrap_or(c"unnamed")
            .to_string_lossy()
            .into_owned()
    };
    let resolution = info(
        loader,
        "clGetDeviceInfo",
        device,
        CL_DEVICE_PROFILING_TIMER_RESOLUTION,
    );
    // An older platform has no dispatch entry for the host timer, and calling it would crash.
    let is_recent = text("clGetPlatformInfo", platform, CL_PLATFORM_VERSION)
        .strip_prefix("OpenCL ")
        .is_some_and(|version| version >= "2.1");
    Ok(Device {
        platform: text("clGetPlatformInfo", platform, CL_PLATFORM_NAME),
        name: text("clGetDeviceInfo", device, CL_DEVICE_NAME),
        timer_resolution_ns: resolution
            .and_then(|bytes| bytes.try_into().ok())
            .map(usize::from_ne_bytes),
        has_host_timer: is_recent && read_host_timer(loader, device).is_ok(),
        failure: run_kernel(loader, device)
            .err()
            .map(|error| error.to_string()),
    })
}

fn read_host_timer(loader: &Library, device: Handle) -> Result<()> {
    let (mut on_device, mut on_host) = (0, 0);
    // SAFETY: the signature is that of CL/cl.h, and both pointers are to live integers.
    unsafe {
        check!(loader, clGetDeviceAndHostTimer(device => Handle, &mut on_device => *mut u64, &mut on_host => *mut u64))
    };
    Ok(())
}

/// With no profiling and no event, as in the programs that the layer is for.
fn run_kernel(loader: &Library, device: Handle) -> Result<()> {
    let name = CString::new(KERNEL)?;
    let source = CString::new(format!(
        "kernel void {KERNEL}(global int *out) {{ *out = {ANSWER}; }}"
    ))?;
    let mut answer = 0_i32;
    // SAFETY: the signatures are those of CL/cl.h. Each handle is checked before it is used and released after its
    // last use, each pointer outlives its call, and the read blocks.
    unsafe {
        let context = create!(loader, clCreateContext(NONE => Unused, 1 => u32, &device => *const Handle, NONE => Unused, NONE => Unused));
        let queue =
            create!(loader, clCreateCommandQueue(context => Handle, device => Handle, 0 => u64));
        let program = create!(loader, clCreateProgramWithSource(context => Handle, 1 => u32, &source.as_ptr() => *const *const c_char, NONE => Unused));
        check!(loader, clBuildProgram(program => Handle, 1 => u32, &device => *const Handle, c"".as_ptr() => *const c_char, NONE => Unused, NONE => Unused));
        let kernel =
            create!(loader, clCreateKernel(program => Handle, name.as_ptr() => *const c_char));
        let buffer = create!(loader, clCreateBuffer(context => Handle, CL_MEM_WRITE_ONLY => u64, size_of::<i32>() => usize, NONE => Unused));
        check!(loader, clSetKernelArg(kernel => Handle, 0 => u32, size_of::<Handle>() => usize, &buffer => *const Handle));
        check!(loader, clEnqueueNDRangeKernel(queue => Handle, kernel => Handle, 1 => u32, NONE => Unused, &1 => *const usize,
            NONE => Unused, 0 => u32, NONE => Unused, NONE => Unused));
        check!(loader, clEnqueueReadBuffer(queue => Handle, buffer => Handle, CL_TRUE => u32, 0 => usize, size_of::<i32>() => usize,
            &mut answer => *mut i32, 0 => u32, NONE => Unused, NONE => Unused));
        check!(loader, clFinish(queue => Handle));
        check!(loader, clReleaseMemObject(buffer => Handle));
        check!(loader, clReleaseKernel(kernel => Handle));
        check!(loader, clReleaseProgram(program => Handle));
        check!(loader, clReleaseCommandQueue(queue => Handle));
        check!(loader, clReleaseContext(context => Handle));
    }
    ensure!(answer == ANSWER, "it gave {answer} instead of {ANSWER}");
    Ok(())
}
