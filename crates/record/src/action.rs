//! What an OpenCL function does to memory, to the order of commands, or to a kernel.

use crate::role::by_start;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Launch,
    /// From a memory object to the host.
    Read,
    /// From the host to a memory object.
    Write,
    /// Between two memory objects.
    Copy,
    /// Between two pointers, of which either may be the host's.
    Memcpy,
    Fill,
    Map,
    Unmap,
    Marker,
    Barrier,
    /// A command that waits for something which is no event.
    WaitForSignal,
    /// A command that leaves the contents of all memory alone.
    Harmless,
    /// A command that may read or write any memory.
    Opaque,

    Finish,
    WaitForEvents,
    AskForStatus,
    AskForTimes,
    SetCallback,
    MakeUserEvent,
    SetUserEvent,

    MakeKernel,
    CloneKernel,
    SetArgument,
    SetPointerArgument,
    /// It lets a kernel reach memory that is no argument.
    SetExecInfo,
    /// These two add a command to a command buffer.
    RecordLaunch,
    RecordCommand,

    MakeContext,
    ReleaseContext,
    /// It makes a buffer or an image that OpenCL alone manages, unless its flags or properties say otherwise.
    MakeMemory,
    /// It allocates memory that is reached by pointer.
    MakePointer,
    MakeOther,
    Query,
    Other,
}

impl Action {
    /// By the start of a function's name. The first that fits counts.
    const OF: &[(&str, Self)] = &[
        ("clEnqueueNDRangeKernel", Self::Launch),
        ("clEnqueueTask", Self::Launch),
        ("clEnqueueReadBuffer", Self::Read),
        ("clEnqueueReadImage", Self::Read),
        ("clEnqueueWriteBuffer", Self::Write),
        ("clEnqueueWriteImage", Self::Write),
        ("clEnqueueCopy", Self::Copy),
        ("clEnqueueSVMMemcpy", Self::Memcpy),
        ("clEnqueueMemcpy", Self::Memcpy),
        ("clEnqueueFill", Self::Fill),
        ("clEnqueueSVMMemFill", Self::Fill),
        ("clEnqueueMemFill", Self::Fill),
        ("clEnqueueMemset", Self::Fill),
        ("clEnqueueMap", Self::Map),
        ("clEnqueueSVMMap", Self::Map),
        ("clEnqueueUnmap", Self::Unmap),
        ("clEnqueueSVMUnmap", Self::Unmap),
        ("clEnqueueMarker", Self::Marker),
        ("clEnqueueBarrier", Self::Barrier),
        ("clEnqueueWaitForEvents", Self::Barrier),
        ("clEnqueueWaitSemaphores", Self::WaitForSignal),
        ("clEnqueueSignalSemaphores", Self::Harmless),
        ("clEnqueueSVMMigrateMem", Self::Harmless),
        ("clEnqueueMigrateMemINTEL", Self::Harmless),
        ("clEnqueueMemAdvise", Self::Harmless),
        ("clEnqueueSVMFree", Self::Harmless),
        ("clEnqueue", Self::Opaque),
        ("clFinish", Self::Finish),
        ("clWaitForEvents", Self::WaitForEvents),
        ("clGetEventInfo", Self::AskForStatus),
        ("clGetEventProfilingInfo", Self::AskForTimes),
        ("clSetEventCallback", Self::SetCallback),
        ("clCreateUserEvent", Self::MakeUserEvent),
        ("clSetUserEventStatus", Self::SetUserEvent),
        ("clCreateKernel", Self::MakeKernel),
        ("clCloneKernel", Self::CloneKernel),
        ("clSetKernelArgSVMPointer", Self::SetPointerArgument),
        ("clSetKernelArgMemPointer", Self::SetPointerArgument),
        ("clSetKernelArgDevicePointer", Self::SetPointerArgument),
        ("clSetKernelArg", Self::SetArgument),
        ("clSetKernelExecInfo", Self::SetExecInfo),
        ("clCommandNDRangeKernel", Self::RecordLaunch),
        ("clCommand", Self::RecordCommand),
        ("clCreateContext", Self::MakeContext),
        ("clReleaseContext", Self::ReleaseContext),
        ("clCreateBuffer", Self::MakeMemory),
        ("clCreateImage", Self::MakeMemory),
        ("clSVMAlloc", Self::MakePointer),
        ("clHostMemAlloc", Self::MakePointer),
        ("clDeviceMemAlloc", Self::MakePointer),
        ("clSharedMemAlloc", Self::MakePointer),
        ("clCreate", Self::MakeOther),
        ("clGet", Self::Query),
        ("", Self::Other),
    ];

    pub const fn of(function: &str) -> Self {
        by_start(Self::OF, function)
    }

    /// Programs ask such questions to find out what a driver has, so a refusal is no fault.
    #[inline]
    pub fn is_query(self) -> bool {
        matches!(self, Self::Query | Self::AskForStatus | Self::AskForTimes)
    }

    /// Whether its command hands data to the host.
    pub fn brings_data(self) -> bool {
        matches!(self, Self::Read | Self::Map | Self::Memcpy)
    }

    #[inline]
    pub(crate) fn makes_object(self) -> bool {
        use Action::*;
        matches!(
            self,
            MakeUserEvent | MakeKernel | CloneKernel | MakeContext | MakeOther
        )
    }
}
