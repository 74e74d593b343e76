//! The program's OpenCL objects.

#[derive(Clone, Copy, Debug)]
pub struct Object {
    pub kind: ObjectKind,
    pub handle: u64,
    /// The device memory that it takes. A view of other memory takes none.
    pub bytes: u64,
}

/// The numbers are stored, so new kinds go last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Context,
    SubDevice,
    Queue,
    Program,
    Kernel,
    Event,
    Sampler,
    CommandBuffer,
    Memory,
    Svm,
    Usm,
}

impl ObjectKind {
    /// Each kind with its name, by number.
    pub const ALL: [(Self, &str); 11] = [
        (Self::Context, "cl_context"),
        (Self::SubDevice, "cl_device_id"),
        (Self::Queue, "cl_command_queue"),
        (Self::Program, "cl_program"),
        (Self::Kernel, "cl_kernel"),
        (Self::Event, "cl_event"),
        (Self::Sampler, "cl_sampler"),
        (Self::CommandBuffer, "cl_command_buffer_khr"),
        (Self::Memory, "cl_mem"),
        (Self::Svm, "SVM allocation"),
        (Self::Usm, "USM allocation"),
    ];
}
