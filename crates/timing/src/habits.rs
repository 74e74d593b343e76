//! What a driver does that cannot be found out from its stamps without harm, and so is known by its name.

use opencl_sys::{
    CL_DEVICE_MAX_ON_DEVICE_QUEUES, CL_DEVICE_PLATFORM, CL_DEVICE_PROFILING_TIMER_RESOLUTION,
    CL_DEVICE_VERSION, CL_PLATFORM_NAME,
};

use crate::driver::{GetInfo, Handle, info, text};

#[derive(Clone, Copy, Debug, Default)]
pub struct Habits {
    /// The timer's resolution, in nanoseconds.
    pub(crate) tick: u64,
    /// Only a finished command has times, so its status need not be asked.
    pub(crate) times_prove_finish: bool,
    /// Asking an unfinished command's status flushes its queue.
    pub(crate) status_flushes: bool,
    /// A command has its QUEUED stamp from the start, unless its queue has no profiling.
    pub(crate) stamps_queued_at_once: bool,
    /// Asking anything about a running command waits for it.
    pub(crate) asking_blocks: bool,
    /// Asking a status does no harm, but a user event sets one of its threads spinning.
    pub is_nvidia: bool,
    pub is_pocl: bool,
    /// Kernels may enqueue kernels, which end at their parent's COMPLETE stamp.
    pub(crate) has_child_kernels: bool,
    /// The commands of a batch may share its times.
    pub(crate) times_batches: bool,
    /// A command starts with no flush, so the device is at work before the program waits.
    pub(crate) starts_at_once: bool,
    /// A queue of our own would take one of a few in the hardware, or crash the driver.
    pub forbids_probes: bool,
    /// `clFlush` runs the queue, and waits for the user events in it.
    pub flush_blocks: bool,
}

impl Habits {
    /// # Safety
    /// The functions must be `clGetDeviceInfo` and `clGetPlatformInfo`, and `device` live.
    pub unsafe fn of(get: GetInfo, get_of_platform: Option<GetInfo>, device: Handle) -> Self {
        // SAFETY: the caller vouches for all three, and each property is read as its own type.
        let (tick, own_queues, version, platform) = unsafe {
            let platform = get_of_platform.zip(info::<usize>(get, device, CL_DEVICE_PLATFORM).ok());
            (
                info::<usize>(get, device, CL_DEVICE_PROFILING_TIMER_RESOLUTION).unwrap_or(1000),
                info::<u32>(get, device, CL_DEVICE_MAX_ON_DEVICE_QUEUES).ok(),
                text(get, device, CL_DEVICE_VERSION).unwrap_or_default(),
                platform
                    .and_then(|(get, platform)| text(get, platform as Handle, CL_PLATFORM_NAME)),
            )
        };
        let is_platform = |name| platform.as_ref().is_some_and(|its| its.contains(name));
        // A vendor id names the hardware, which PoCL, clvk and rusticl drive too.
        let is_amd = is_platform("AMD Accelerated");
        let is_nvidia = is_platform("NVIDIA CUDA");
        let is_intel_gpu = version.contains("NEO") || version.contains("LEO");
        let is_pocl = is_platform("Portable Computing Language");
        Self {
            tick: tick as u64,
            times_prove_finish: is_amd || is_intel_gpu || is_pocl,
            status_flushes: is_amd || is_intel_gpu,
            stamps_queued_at_once: is_amd,
            asking_blocks: is_platform("rusticl"),
            is_nvidia,
            is_pocl,
            // The question costs much on NVIDIA, so there the device must offer such kernels.
            has_child_kernels: own_queues.is_some_and(|queues| queues > 0 || !is_nvidia),
            times_batches: version.contains("CLVK"),
            starts_at_once: is_nvidia || is_pocl,
            forbids_probes: is_amd || version.contains("Oclgrind"),
            flush_blocks: version.contains("Oclgrind"),
        }
    }
}
