//! Which functions saving follows.

use saved::MemoryKind;

/// What a function means to saving.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Watch {
    Launch,
    FromSource,
    FromBinaries,
    FromIl,
    Build,
    Compile,
    Link,
    Constant,
    ProgramInfo,
    NewKernel,
    NewKernels,
    CloneKernel,
    Release,
    Argument,
    PointerArgument,
    ExecInfo,
    Allocate(MemoryKind),
    Free,
    FreeLater,
    NewUserEvent,
    SetUserEvent,
    CommandBuffer,
    /// Its command changes no memory of the device.
    Read,
    Nothing,
}

impl Watch {
    pub const fn of(function: &str) -> Self {
        match function.as_bytes() {
            b"clEnqueueNDRangeKernel" | b"clEnqueueTask" => Self::Launch,
            b"clCreateProgramWithSource" => Self::FromSource,
            b"clCreateProgramWithBinary" => Self::FromBinaries,
            b"clCreateProgramWithIL" | b"clCreateProgramWithILKHR" => Self::FromIl,
            b"clBuildProgram" => Self::Build,
            b"clCompileProgram" => Self::Compile,
            b"clLinkProgram" => Self::Link,
            b"clSetProgramSpecializationConstant" => Self::Constant,
            b"clGetProgramInfo" => Self::ProgramInfo,
            b"clCreateKernel" => Self::NewKernel,
            b"clCreateKernelsInProgram" => Self::NewKernels,
            b"clCloneKernel" => Self::CloneKernel,
            b"clReleaseKernel" | b"clReleaseProgram" => Self::Release,
            b"clSetKernelArg" => Self::Argument,
            b"clSetKernelArgSVMPointer" | b"clSetKernelArgMemPointerINTEL" => Self::PointerArgument,
            b"clSetKernelExecInfo" => Self::ExecInfo,
            b"clSVMAlloc" => Self::Allocate(MemoryKind::Svm),
            b"clHostMemAllocINTEL" => Self::Allocate(MemoryKind::UsmHost),
            b"clDeviceMemAllocINTEL" => Self::Allocate(MemoryKind::UsmDevice),
            b"clSharedMemAllocINTEL" => Self::Allocate(MemoryKind::UsmShared),
            b"clSVMFree" | b"clMemFreeINTEL" | b"clMemBlockingFreeINTEL" => Self::Free,
            b"clEnqueueSVMFree" => Self::FreeLater,
            b"clCreateUserEvent" => Self::NewUserEvent,
            b"clSetUserEventStatus" => Self::SetUserEvent,
            b"clEnqueueReadBuffer" | b"clEnqueueReadBufferRect" | b"clEnqueueReadImage" => {
                Self::Read
            }
            b"clEnqueueCommandBufferKHR" => Self::CommandBuffer,
            _ => Self::Nothing,
        }
    }
}
