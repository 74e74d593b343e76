//! Checks the handles that a context is made from, and opens its device for timing.

use std::ptr::null_mut;

use opencl_sys::{
    CL_CONTEXT_DEVICES, CL_DEVICE_NAME, CL_DEVICE_PARENT_DEVICE, CL_DEVICE_PLATFORM,
    CL_INVALID_QUEUE_PROPERTIES, CL_INVALID_VALUE, CL_QUEUE_PROFILING_ENABLE,
};
use timing::driver::{self, GetInfo, Handle, RetainOrRelease, checked};
use timing::{Habits, Loader, Probe};

use crate::Error;

pub struct Opened {
    pub name: String,
    pub habits: Habits,
    /// Of its clock.
    pub probe: Option<Probe>,
    /// Where no probe holds it.
    pub context: Option<HeldContext>,
}

/// A reference to a context. On Oclgrind an event does not keep its context alive.
pub struct HeldContext(RetainOrRelease, usize);

impl HeldContext {
    /// It is not released by dropping it, since at exit the driver may be gone.
    pub fn release(self) {
        // SAFETY: this is the reference that we hold.
        unsafe { (self.0)(self.1 as Handle) };
    }
}

/// # Safety
/// Each handle must be null or live.
pub unsafe fn open(
    loader: &'static Loader,
    context: Handle,
    device: Handle,
    is_for_engine: bool,
) -> Result<Opened, Error> {
    let failed = |call| move |status| Error::OpenCL { call, status };
    // SAFETY: the caller vouches for the functions and handles, and null ones get no further.
    unsafe {
        if context.is_null() || device.is_null() {
            let mut platforms = 0;
            (loader.get_platform_ids)(0, null_mut(), &mut platforms);
            return Err(match platforms {
                0 => Error::NoPlatform,
                _ if context.is_null() => Error::NullContext,
                _ => Error::NullDevice,
            });
        }
        let devices = driver::list::<usize>(|size, to, needed| {
            (loader.get_context_info)(context, CL_CONTEXT_DEVICES, size, to, needed)
        });
        let devices = devices.map_err(failed("clGetContextInfo"))?;
        let is_listed = devices.contains(&(device as usize));
        if !is_listed && !is_sub_device_beside(loader.get_device_info, device, &devices) {
            return Err(Error::DeviceNotInContext);
        }
        let name = driver::text(loader.get_device_info, device, CL_DEVICE_NAME);
        let name = name.unwrap_or_else(|| "OpenCL device".into());
        let platform_info = Some(loader.get_platform_info);
        let habits = Habits::of(loader.get_device_info, platform_info, device);
        let has_probe = is_for_engine && !habits.forbids_probes;
        let opened = |probe: Option<Probe>| {
            let is_held = is_for_engine && probe.is_none() && (loader.retain_context)(context) == 0;
            let context = is_held.then_some(HeldContext(loader.release_context, context as usize));
            Ok(Opened {
                name,
                habits,
                probe,
                context,
            })
        };
        if !has_probe && is_listed {
            return opened(None);
        }
        let mut status = 0;
        let queue = (loader.create_queue)(context, device, CL_QUEUE_PROFILING_ENABLE, &mut status);
        if queue.is_null() {
            return Err(match status {
                CL_INVALID_QUEUE_PROPERTIES | CL_INVALID_VALUE => {
                    Error::ProfilingRefused { status }
                }
                _ if !is_listed => Error::DeviceNotInContext,
                _ => failed("clCreateCommandQueue")(status),
            });
        }
        if let Err(status) = checked((loader.retain_context)(context)) {
            (loader.release_queue)(queue);
            return Err(failed("clRetainContext")(status));
        }
        let probe = Probe::new(loader, context, queue);
        opened(has_probe.then_some(probe))
    }
}

/// Whether `device` is a sub-device on the platform of `listed`. PoCL lists only the root device
/// of a context that was made of sub-devices.
///
/// # Safety
/// The handles must be live.
unsafe fn is_sub_device_beside(get: GetInfo, device: Handle, listed: &[usize]) -> bool {
    // SAFETY: the caller vouches for the handles, and each property is a handle.
    let of = |device, name| unsafe { driver::info::<usize>(get, device, name) }.ok();
    let platform = of(device, CL_DEVICE_PLATFORM);
    let is_beside = |&listed: &usize| of(listed as Handle, CL_DEVICE_PLATFORM) == platform;
    let is_sub_device = of(device, CL_DEVICE_PARENT_DEVICE).is_some_and(|parent| parent != 0);
    is_sub_device && listed.iter().any(is_beside)
}
