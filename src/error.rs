use std::fmt;

use record::text::StatusName;

/// Why a context could not be created.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// No OpenCL loader is installed, or it finds no driver.
    NoPlatform,
    /// The `cl_context` is null.
    NullContext,
    /// The `cl_device_id` is null.
    NullDevice,
    /// The device is not one of the context's.
    DeviceNotInContext,
    /// The device refuses a queue with `CL_QUEUE_PROFILING_ENABLE`.
    ProfilingRefused {
        /// What `clCreateCommandQueue` returned.
        status: i32,
    },
    /// Another OpenCL call failed.
    OpenCL {
        /// The function's name.
        call: &'static str,
        /// What it returned.
        status: i32,
    },
    /// Tracy's client cannot be used safely, for the reason given.
    Client(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoPlatform => f.write_str("no OpenCL platform is installed"),
            Self::NullContext => f.write_str("the OpenCL context is null"),
            Self::NullDevice => f.write_str("the OpenCL device is null"),
            Self::DeviceNotInContext => f.write_str("the device is not in the OpenCL context"),
            Self::ProfilingRefused { status } => write!(
                f,
                "the device refuses queues with CL_QUEUE_PROFILING_ENABLE: {}",
                StatusName(*status)
            ),
            Self::OpenCL { call, status } => write!(f, "{call} failed: {}", StatusName(*status)),
            Self::Client(reason) => f.write_str(reason),
        }
    }
}

impl std::error::Error for Error {}
