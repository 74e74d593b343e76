//! CUDA's driver, which is opened at run time.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};

use anyhow::{Context as _, Result, anyhow};
use libloading::Library;

use crate::child::opencl::Handle;

const LIBRARY: &str = if cfg!(windows) {
    "nvcuda.dll"
} else {
    "libcuda.so.1"
};
const SCRATCH_BYTES: u64 = 16 << 20;
const JIT_ERROR_LOG_BUFFER: u32 = 5;
const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: u32 = 6;
const JIT_GENERATE_LINE_INFO: u32 = 13;
const FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: u32 = 0;

/// Calls a function of the driver, which must take these types.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        let (library, name): (&Library, _) = ($library, stringify!($name));
        let function = library.get::<unsafe extern "system" fn($($type),*) -> i32>(name.as_bytes());
        checked(library, name, function?($($argument),*))
    }};
}

fn checked(library: &Library, call: &str, status: i32) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    let mut name: *const c_char = null();
    // SAFETY: that is its signature, and it gives null or a static string.
    let name = unsafe {
        library
            .get::<unsafe extern "system" fn(i32, *mut *const c_char) -> i32>(b"cuGetErrorName")?(
            status, &mut name,
        );
        name.as_ref()
            .map(|name| CStr::from_ptr(name).to_string_lossy())
    };
    Err(anyhow!(
        "{call} gave {}",
        name.unwrap_or_else(|| status.to_string().into())
    ))
}

/// A device's primary context. Its memory and modules go with it.
pub struct Context {
    library: &'static Library,
    device: i32,
    handle: Handle,
    /// The address of [`SCRATCH_BYTES`] that no kernel uses.
    scratch: u64,
}

/// The numbers of groups and of work-items in a group, and the bytes of local memory that the arguments need.
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub local_bytes: u32,
}

impl Context {
    /// Of the device that has this UUID.
    pub fn new(uuid: &[u8]) -> Result<Self> {
        // SAFETY: these are the functions' signatures, and each pointer is to a value of the size that is written.
        unsafe {
            // The driver has threads of its own, so it is never unloaded.
            let library = Library::new(LIBRARY).context("cannot open CUDA's driver")?;
            let library = &*Box::leak(Box::new(library));
            let (mut count, mut device, mut own, mut handle) = (0, 0, [0_u8; 16], null_mut());
            call!(library, cuInit(0 => u32))?;
            call!(library, cuDeviceGetCount(&mut count => *mut i32))?;
            for number in 0..count {
                call!(library, cuDeviceGet(&mut device => *mut i32, number => i32))?;
                call!(library, cuDeviceGetUuid_v2(&mut own => *mut [u8; 16], device => i32))?;
                if count == 1 || own == uuid {
                    call!(library, cuDevicePrimaryCtxRetain(&mut handle => *mut Handle, device => i32))?;
                    let mut context = Self {
                        scratch: 0,
                        library,
                        device,
                        handle,
                    };
                    context.scratch = context.allocate(SCRATCH_BYTES)?;
                    return Ok(context);
                }
            }
        }
        Err(anyhow!(
            "CUDA does not have this device; see CUDA_VISIBLE_DEVICES"
        ))
    }

    /// OpenCL's driver may have made another context the thread's.
    fn enter(&self) -> Result<()> {
        // SAFETY: that is its signature.
        unsafe { call!(self.library, cuCtxSetCurrent(self.handle => Handle)) }
    }

    /// A kernel of `ptx`, and the most work-items that its groups may have.
    pub fn load(&self, ptx: &str, kernel: &str) -> Result<(Handle, u64)> {
        let (ptx, kernel, mut log) = (CString::new(ptx)?, CString::new(kernel)?, [0_u8; 4096]);
        let options = [
            JIT_GENERATE_LINE_INFO,
            JIT_ERROR_LOG_BUFFER,
            JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [1, log.as_mut_ptr() as usize, log.len() - 1];
        let (mut module, mut function, mut most) = (null_mut(), null_mut(), 0);
        self.enter()?;
        // SAFETY: these are the functions' signatures, and there are three options and values.
        unsafe {
            call!(self.library, cuModuleLoadDataEx(
                &mut module => *mut Handle, ptx.as_ptr() => *const c_char, 3 => u32, options.as_ptr() => *const u32, values.as_mut_ptr() => *mut usize
            ))
            .map_err(|error| anyhow!("{error}: {}", crate::child::opencl::text(Ok(log.into()))))?;
            call!(self.library, cuModuleGetFunction(&mut function => *mut Handle, module => Handle, kernel.as_ptr() => *const c_char))?;
            call!(self.library, cuFuncGetAttribute(&mut most => *mut i32, FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => u32, function => Handle))?;
        }
        Ok((function, most as u64))
    }

    pub fn allocate(&self, bytes: u64) -> Result<u64> {
        let mut address = 0;
        self.enter()?;
        // SAFETY: that is its signature.
        unsafe {
            call!(self.library, cuMemAlloc_v2(&mut address => *mut u64, bytes as usize => usize))
        }
        .map(|()| address)
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.enter()?;
        // SAFETY: that is its signature, and it has read the bytes when it returns.
        unsafe {
            call!(self.library, cuMemcpyHtoD_v2(address => u64, bytes.as_ptr() => *const u8, bytes.len() => usize))
        }
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        self.enter()?;
        // SAFETY: that is its signature, and it has written the bytes when it returns.
        unsafe {
            call!(self.library, cuMemcpyDtoH_v2(bytes.as_mut_ptr() => *mut u8, address => u64, bytes.len() => usize))
        }
    }

    /// Waits for it, and returns the device's time. Each argument must have the size that the kernel takes.
    pub fn launch(&self, function: Handle, shape: &Shape, arguments: &[Vec<u8>]) -> Result<u64> {
        let pointers = Vec::from_iter(arguments.iter().map(|its| its.as_ptr()));
        let (
            library,
            Shape {
                grid,
                block,
                local_bytes,
            },
        ) = (self.library, shape);
        let scratch = self.scratch;
        let (mut start, mut end, mut milliseconds) = (null_mut(), null_mut(), 0.0);
        self.enter()?;
        // SAFETY: these are the functions' signatures. OpenCL's driver has checked the arguments' number and sizes.
        unsafe {
            call!(library, cuEventCreate(&mut start => *mut Handle, 0 => u32))?;
            call!(library, cuEventCreate(&mut end => *mut Handle, 0 => u32))?;
            // Switching the GPU from OpenCL's context takes 150 us. A fill does that first, and lasts until the launch is queued.
            call!(library, cuMemsetD32Async(scratch => u64, 1 => u32, SCRATCH_BYTES as usize / 4 => usize, null_mut() => Handle))?;
            call!(library, cuEventRecord(start => Handle, null_mut() => Handle))?;
            call!(library, cuLaunchKernel(
                function => Handle, grid[0] => u32, grid[1] => u32, grid[2] => u32, block[0] => u32, block[1] => u32, block[2] => u32,
                *local_bytes => u32, null_mut() => Handle, pointers.as_ptr() => *const *const u8, null() => *const c_void
            ))?;
            call!(library, cuEventRecord(end => Handle, null_mut() => Handle))?;
            call!(library, cuCtxSynchronize())?;
            call!(library, cuEventElapsedTime(&mut milliseconds => *mut f32, start => Handle, end => Handle))?;
        }
        Ok((f64::from(milliseconds) * 1e6) as u64)
    }

    fn release(&self) -> Result<()> {
        // SAFETY: that is its signature, and we hold a reference.
        unsafe { call!(self.library, cuDevicePrimaryCtxRelease_v2(self.device => i32)) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let _ = self.release();
    }
}
