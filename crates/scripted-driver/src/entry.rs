//! The driver's entry points, by name.

use opencl_sys::cl_icd::cl_icd_dispatch;
use std::sync::OnceLock;

pub type Table = [usize; size_of::<cl_icd_dispatch>() / size_of::<usize>()];

/// Every handle points to it. It is filled when the loader first asks for a function.
pub static TABLE: OnceLock<Table> = OnceLock::new();

/// Hands the three lists of entry points to the macro `$then`.
macro_rules! with_entries {
    ($then:ident) => {
        $then! {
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
                clSetEventCallback clSetKernelArgSVMPointer clCloneKernel clCreateBufferWithProperties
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
                clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR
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
    };
}
pub(crate) use with_entries;

macro_rules! names {
    ($($list:ident { $($name:ident)* })*) => {
        #[derive(Clone, Copy, Debug)]
        pub enum Entry { $($($name,)*)* }

        impl Entry {
            pub const ALL: &[Self] = &[$($(Self::$name,)*)*];
        }
    };
}

with_entries!(names);
