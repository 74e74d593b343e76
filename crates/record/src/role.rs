//! What an OpenCL function is for.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Enqueues,
    Waits,
    Builds,
    /// Drivers put off compiling until a binary or a kernel is asked for.
    MayBuild,
    Allocates,
    Frees,
    Other,
}

impl Role {
    /// By the start of a function's name.
    const OF: [(&str, Self); 26] = [
        ("clEnqueue", Self::Enqueues),
        ("clFinish", Self::Waits),
        ("clWaitForEvents", Self::Waits),
        ("clBuildProgram", Self::Builds),
        ("clCompileProgram", Self::Builds),
        ("clLinkProgram", Self::Builds),
        ("clCreateProgram", Self::MayBuild),
        ("clGetProgram", Self::MayBuild),
        ("clCreateKernel", Self::MayBuild),
        ("clReleaseProgram", Self::MayBuild),
        ("clCreateBuffer", Self::Allocates),
        ("clCreateSubBuffer", Self::Allocates),
        ("clCreateImage", Self::Allocates),
        ("clCreatePipe", Self::Allocates),
        ("clCreateFromGL", Self::Allocates),
        ("clCreateFromEGL", Self::Allocates),
        ("clImportMemory", Self::Allocates),
        ("clSVMAlloc", Self::Allocates),
        ("clHostMemAlloc", Self::Allocates),
        ("clDeviceMemAlloc", Self::Allocates),
        ("clSharedMemAlloc", Self::Allocates),
        ("clReleaseMemObject", Self::Frees),
        ("clSVMFree", Self::Frees),
        ("clMemFree", Self::Frees),
        ("clMemBlockingFree", Self::Frees),
        ("", Self::Other),
    ];

    pub const fn of(function: &str) -> Self {
        by_start(&Self::OF, function)
    }
}

/// The value of the first entry that `name` begins with. The last entry must be the empty text.
pub(crate) const fn by_start<T: Copy>(table: &[(&str, T)], name: &str) -> T {
    let mut index = 0;
    while !starts_with(name.as_bytes(), table[index].0.as_bytes()) {
        index += 1;
    }
    table[index].1
}

const fn starts_with(text: &[u8], start: &[u8]) -> bool {
    match (text, start) {
        (_, []) => true,
        ([first, text @ ..], [wanted, start @ ..]) => *first == *wanted && starts_with(text, start),
        _ => false,
    }
}
