//! Why the driver has refused a call. Its status names only the kind of fault, and only the driver knows its limits.
//!
//! The handles must be what the program passed. The driver has looked at them, and found fault with something else.

use opencl_sys::{
    CL_CONTEXT_DEVICES, CL_DEVICE_LOCAL_MEM_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE,
    CL_DEVICE_MAX_WORK_ITEM_SIZES, CL_INVALID_BUFFER_SIZE, CL_INVALID_KERNEL_ARGS,
    CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
    CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_NUM_ARGS, CL_KERNEL_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES,
};
use timing::driver::{info, list};

use crate::arguments::{Ptr, Sizes, items};
use crate::call::{Call, Submission};

/// The kernel's name, and what was wrong where that can be told.
#[cold]
pub unsafe fn of_launch(
    call: &Call,
    launch: &Submission,
    kernel: Ptr,
    sizes: (u32, [Sizes; 2]),
) -> String {
    let (name, device) = (&launch.name.name.text, launch.queue.device.handle as Ptr);
    // SAFETY: see the module.
    let reason = unsafe {
        match call.outcome.status {
            CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE | CL_OUT_OF_RESOURCES => {
                Limits::of(call, kernel, device).and_then(|limits| {
                    let count = Some(sizes.0 as usize).filter(|&count| count <= 3)?;
                    limits.broken_by(sizes.1.map(|array| items(array, count)))
                })
            }
            CL_INVALID_KERNEL_ARGS => {
                let count = call
                    .below
                    .clGetKernelInfo
                    .and_then(|get| info::<u32>(get, kernel, CL_KERNEL_NUM_ARGS).ok());
                count.map(|count| format!("not all of its {count} arguments have been set"))
            }
            _ => None,
        }
    };
    reason.map_or_else(|| name.clone(), |reason| format!("{name}: {reason}"))
}

/// For a call that was to make a buffer of `size` bytes.
#[cold]
pub unsafe fn of_buffer(call: &Call, context: Ptr, size: usize) -> Option<String> {
    (call.outcome.status == CL_INVALID_BUFFER_SIZE && size > 0).then_some(())?;
    let (of_context, of_device) = (call.below.clGetContextInfo?, call.below.clGetDeviceInfo?);
    // SAFETY: see the module. A context keeps its devices alive.
    let limit = unsafe {
        let devices = list::<usize>(|size, to, needed| {
            of_context(context, CL_CONTEXT_DEVICES, size, to, needed)
        });
        let limit =
            |device| info::<u64>(of_device, device as Ptr, CL_DEVICE_MAX_MEM_ALLOC_SIZE).ok();
        devices.ok()?.into_iter().filter_map(limit).max()?
    };
    Some(format!(
        "its size is {size} bytes, and the limit for one buffer is {limit}"
    ))
}

struct Limits {
    /// Work-items in a group, in all and in each dimension.
    items: usize,
    items_each: Vec<usize>,
    /// Zeros unless the kernel demands a size.
    required: Vec<usize>,
    /// What the kernel takes, and what the device has.
    local_bytes: (usize, usize),
}

impl Limits {
    unsafe fn of(call: &Call, kernel: Ptr, device: Ptr) -> Option<Self> {
        let (of_kernel, of_device) = (
            call.below.clGetKernelWorkGroupInfo?,
            call.below.clGetDeviceInfo?,
        );
        // SAFETY: see the module. Each property is one or more numbers of that size.
        unsafe {
            let kernel = |name| {
                list::<usize>(|size, to, needed| of_kernel(kernel, device, name, size, to, needed))
                    .ok()
            };
            let device = |name| {
                list::<usize>(|size, to, needed| of_device(device, name, size, to, needed)).ok()
            };
            Some(Self {
                items: *kernel(CL_KERNEL_WORK_GROUP_SIZE)?.first()?,
                items_each: device(CL_DEVICE_MAX_WORK_ITEM_SIZES).unwrap_or_default(),
                required: kernel(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).unwrap_or_default(),
                local_bytes: (
                    *kernel(CL_KERNEL_LOCAL_MEM_SIZE)?.first()?,
                    *device(CL_DEVICE_LOCAL_MEM_SIZE)?.first()?,
                ),
            })
        }
    }

    fn broken_by(&self, [global, local]: [&[usize]; 2]) -> Option<String> {
        let shown = |sizes: &[usize]| Vec::from_iter(sizes.iter().map(usize::to_string)).join("x");
        let (size, (taken, available)) = (shown(local), self.local_bytes);
        let items = local.iter().copied().fold(1, usize::saturating_mul);
        let is_required = self.required.first().is_some_and(|&first| first > 0);
        Some(
            if is_required && (local.is_empty() || !self.required.starts_with(local)) {
                let given = if local.is_empty() { "not given" } else { &size };
                format!(
                    "its local size is {given}, and the kernel requires {}",
                    shown(&self.required)
                )
            } else if items > self.items {
                let limit = self.items;
                format!(
                    "its local size is {size}, and the limit for this kernel is {limit} work-items in all"
                )
            } else if local
                .iter()
                .zip(&self.items_each)
                .any(|(size, limit)| size > limit)
            {
                format!(
                    "its local size is {size}, and the device's limit is {}",
                    shown(&self.items_each)
                )
            } else if global
                .iter()
                .zip(local)
                .any(|(all, each)| all.checked_rem(*each) != Some(0))
            {
                format!(
                    "its local size {size} does not divide its global size {}",
                    shown(global)
                )
            } else if taken > available {
                format!(
                    "it takes {taken} bytes of local memory, and the device's limit is {available}"
                )
            } else {
                return None;
            },
        )
    }
}
