//! The table that the loader calls through, and the functions found by name.

use crate::api;
use crate::c_args::{Out, created};
use crate::counters::Counter;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_INVALID_OPERATION, cl_int};
use std::ffi::c_void;
use std::mem::offset_of;
use std::sync::LazyLock;

pub type Table = [usize; size_of::<cl_icd_dispatch>() / size_of::<usize>()];

/// A C function type for which there is a function that only fails.
trait Refusable {
    fn refusal<const ENTRY: usize>() -> usize;
}

macro_rules! refusable {
    () => { refusable!(@with); };
    ($first:ident $($rest:ident)*) => { refusable!(@with $first $($rest)*); refusable!($($rest)*); };
    (@with $($arg:ident)*) => {
        impl<$($arg),*> Refusable for unsafe extern "C" fn($($arg),*) -> cl_int {
            fn refusal<const ENTRY: usize>() -> usize {
                extern "C" fn refuse<const ENTRY: usize, $($arg),*>($(_: $arg),*) -> cl_int {
                    Entry::ALL[ENTRY].count_call();
                    CL_INVALID_OPERATION
                }
                refuse::<ENTRY, $($arg),*> as *const () as usize
            }
        }

        impl<$($arg),*> Refusable for unsafe extern "C" fn($($arg,)* *mut cl_int) -> *mut c_void {
            fn refusal<const ENTRY: usize>() -> usize {
                extern "C" fn refuse<const ENTRY: usize, $($arg),*>($(_: $arg,)* status: Out<cl_int>) -> usize {
                    Entry::ALL[ENTRY].count_call();
                    created(Err(CL_INVALID_OPERATION), status)
                }
                refuse::<ENTRY, $($arg),*> as *const () as usize
            }
        }
    };
}

refusable!(A B C D E F G H I J K L M N);

/// `_field` is there to name the entry's type.
fn refusal<const ENTRY: usize, F: Refusable>(_field: fn(&cl_icd_dispatch) -> Option<F>) -> usize {
    F::refusal::<ENTRY>()
}

macro_rules! entries {
    (implemented { $($implemented:ident)* } refused { $($refused:ident)* } extensions { $($extension:ident)* }) => {
        #[derive(Clone, Copy, Debug)]
        pub enum Entry { $($implemented,)* $($refused,)* $($extension,)* }

        impl Entry {
            pub const ALL: &[Self] = &[$(Self::$implemented,)* $(Self::$refused,)* $(Self::$extension,)*];
        }

        pub static TABLE: LazyLock<Table> = LazyLock::new(|| {
            // Entries newer than OpenCL 3.0 all return a status.
            let mut table: Table = std::array::from_fn(|_| refuse_unknown as *const () as usize);
            let mut set = |offset: usize, function| table[offset / size_of::<usize>()] = function;
            $(set(offset_of!(cl_icd_dispatch, $implemented), api::$implemented as *const () as usize);)*
            $(set(
                offset_of!(cl_icd_dispatch, $refused),
                refusal::<{ Entry::$refused as usize }, _>(|table| table.$refused),
            );)*
            table
        });

        pub fn function_named(name: &str) -> usize {
            let function = match name {
                "clIcdGetPlatformIDsKHR" => api::clGetPlatformIDs as *const (),
                "clGetPlatformInfo" => api::clGetPlatformInfo as *const (),
                "clGetControlsSCRIPTED" => crate::controls::controls as *const (),
                $(stringify!($extension) => api::$extension as *const (),)*
                _ => std::ptr::null(),
            };
            function as usize
        }
    };
}

extern "C" fn refuse_unknown() -> cl_int {
    CL_INVALID_OPERATION
}

impl Entry {
    #[inline]
    pub fn count_call(self) {
        Counter::Calls(self).add_one();
    }
}

entries! {
    implemented {
        clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clCreateContext
        clCreateContextFromType clRetainContext clReleaseContext clGetContextInfo
        clCreateCommandQueue clRetainCommandQueue clReleaseCommandQueue clGetCommandQueueInfo
        clCreateBuffer clRetainMemObject clReleaseMemObject clGetMemObjectInfo
        clCreateProgramWithSource clRetainProgram clReleaseProgram clBuildProgram clGetProgramInfo
        clGetProgramBuildInfo clCreateKernel clCreateKernelsInProgram clRetainKernel clReleaseKernel
        clSetKernelArg clGetKernelInfo clGetKernelWorkGroupInfo clWaitForEvents clGetEventInfo
        clRetainEvent clReleaseEvent clGetEventProfilingInfo clFlush clFinish clEnqueueReadBuffer
        clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueMapBuffer clEnqueueUnmapMemObject
        clEnqueueNDRangeKernel clEnqueueTask clEnqueueMarker clEnqueueWaitForEvents clEnqueueBarrier
        clGetExtensionFunctionAddress clCreateSubBuffer clSetMemObjectDestructorCallback
        clCreateUserEvent clSetUserEventStatus clCreateSubDevices clRetainDevice clReleaseDevice
        clEnqueueFillBuffer clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList
        clGetExtensionFunctionAddressForPlatform clCreateCommandQueueWithProperties clSVMAlloc
        clSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap
        clSetKernelArgSVMPointer clCloneKernel clCreateBufferWithProperties
    }
    refused {
        clSetCommandQueueProperty clCreateImage2D clCreateImage3D clGetSupportedImageFormats
        clGetImageInfo clCreateSampler clRetainSampler clReleaseSampler clGetSamplerInfo
        clCreateProgramWithBinary clUnloadCompiler clEnqueueReadImage clEnqueueWriteImage
        clEnqueueCopyImage clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage clEnqueueMapImage
        clEnqueueNativeKernel clCreateFromGLBuffer clCreateFromGLTexture2D clCreateFromGLTexture3D
        clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo clEnqueueAcquireGLObjects
        clEnqueueReleaseGLObjects clGetGLContextInfoKHR clGetDeviceIDsFromD3D10KHR
        clCreateFromD3D10BufferKHR clCreateFromD3D10Texture2DKHR clCreateFromD3D10Texture3DKHR
        clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR clSetEventCallback
        clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect
        clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT clCreateEventFromGLsyncKHR
        clCreateImage clCreateProgramWithBuiltInKernels clCompileProgram clLinkProgram
        clUnloadPlatformCompiler clGetKernelArgInfo clEnqueueFillImage clEnqueueMigrateMemObjects
        clCreateFromGLTexture clGetDeviceIDsFromD3D11KHR clCreateFromD3D11BufferKHR
        clCreateFromD3D11Texture2DKHR clCreateFromD3D11Texture3DKHR clCreateFromDX9MediaSurfaceKHR
        clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR
        clGetDeviceIDsFromDX9MediaAdapterKHR clEnqueueAcquireDX9MediaSurfacesKHR
        clEnqueueReleaseDX9MediaSurfacesKHR clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR
        clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR clCreatePipe clGetPipeInfo
        clEnqueueSVMFree clCreateSamplerWithProperties clSetKernelExecInfo
        clGetKernelSubGroupInfoKHR clCreateProgramWithIL clEnqueueSVMMigrateMem
        clGetDeviceAndHostTimer clGetHostTimer clGetKernelSubGroupInfo
        clSetDefaultDeviceCommandQueue clSetProgramReleaseCallback
        clSetProgramSpecializationConstant clCreateImageWithProperties
        clSetContextDestructorCallback
    }
    extensions {
        clDeviceMemAllocINTEL clEnqueueMemFillINTEL clEnqueueMemcpyINTEL clHostMemAllocINTEL
        clMemBlockingFreeINTEL clMemFreeINTEL clSharedMemAllocINTEL
    }
}
