//! Intel's unified shared memory, whose functions a platform hands out.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use anyhow::Result;
use cl3::device::{CL_DEVICE_EXTENSIONS, CL_DEVICE_PLATFORM, get_device_data};
use saved::MemoryKind;

use super::opencl::{Handle, Queue, Status, checked, sizes, text};

type AllocateOnHost = unsafe extern "C" fn(Handle, *const u64, usize, u32, *mut i32) -> Handle;
type Allocate = unsafe extern "C" fn(Handle, Handle, *const u64, usize, u32, *mut i32) -> Handle;
type Memcpy =
    unsafe extern "C" fn(Handle, u32, Handle, *const c_void, usize, u32, Handle, Handle) -> i32;
type SetArgument = unsafe extern "C" fn(Handle, u32, Handle) -> i32;

#[derive(Clone, Copy)]
pub struct Usm {
    host: AllocateOnHost,
    device: Allocate,
    shared: Allocate,
    memcpy: Memcpy,
    pub set_argument: SetArgument,
}

impl Usm {
    pub fn of(device: Handle) -> Option<Self> {
        let extensions = text(get_device_data(device, CL_DEVICE_EXTENSIONS));
        extensions.find("cl_intel_unified_shared_memory")?;
        let platform = sizes(get_device_data(device, CL_DEVICE_PLATFORM)).pop()? as Handle;
        // SAFETY: each field has the type of the function of that name.
        unsafe {
            Some(Self {
                host: find(platform, c"clHostMemAllocINTEL")?,
                device: find(platform, c"clDeviceMemAllocINTEL")?,
                shared: find(platform, c"clSharedMemAllocINTEL")?,
                memcpy: find(platform, c"clEnqueueMemcpyINTEL")?,
                set_argument: find(platform, c"clSetKernelArgMemPointerINTEL")?,
            })
        }
    }

    pub fn allocate(&self, queue: &Queue, kind: MemoryKind, bytes: usize) -> Result<Handle> {
        let (context, device, mut status) = (queue.context.0, queue.device, 0);
        // SAFETY: see the module above.
        let pointer = unsafe {
            match kind {
                MemoryKind::UsmHost => (self.host)(context, null(), bytes, 0, &mut status),
                MemoryKind::UsmDevice => {
                    (self.device)(context, device, null(), bytes, 0, &mut status)
                }
                _ => (self.shared)(context, device, null(), bytes, 0, &mut status),
            }
        };
        checked(status).of("allocating USM").map(|()| pointer)
    }

    /// Both places must have that many bytes. It blocks.
    pub unsafe fn copy(&self, queue: &Queue, to: Handle, from: Handle, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for them.
        let status = unsafe {
            (self.memcpy)(
                queue.handle.0,
                1,
                to,
                from,
                bytes,
                0,
                null_mut(),
                null_mut(),
            )
        };
        checked(status).of("clEnqueueMemcpyINTEL")
    }
}

/// `T` must be the function's type.
unsafe fn find<T>(platform: Handle, name: &CStr) -> Option<T> {
    let loader = cl3::load_library().as_ref().ok()?;
    let address = loader.clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr())?;
    // SAFETY: the caller vouches for the type.
    (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
}
