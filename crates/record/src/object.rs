//! The program's OpenCL objects.

#[derive(Clone, Copy, Debug)]
pub struct Object {
    pub kind: ObjectKind,
    pub handle: u64,
    /// The device memory that it takes. A view of other memory takes none.
    pub bytes: u64,
}

/// Where the memory object that the thread's next call makes lies: in the object that it views, or else in the host's memory.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub start: u64,
    pub bytes: u64,
}

numbered! {
    /// Each with its name.
    pub enum ObjectKind(&str) {
        Context("cl_context"),
        SubDevice("cl_device_id"),
        Queue("cl_command_queue"),
        Program("cl_program"),
        Kernel("cl_kernel"),
        Event("cl_event"),
        Sampler("cl_sampler"),
        CommandBuffer("cl_command_buffer_khr"),
        Memory("cl_mem"),
        Svm("SVM allocation"),
        Usm("USM allocation"),
        Semaphore("cl_semaphore_khr"),
    }
}
