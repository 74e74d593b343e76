//! Devices, with labels that tell them apart.

use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use opencl_sys::{
    CL_DEVICE_NAME, CL_DEVICE_PARENT_DEVICE, CL_DEVICE_PLATFORM,
    CL_DEVICE_PROFILING_TIMER_RESOLUTION, CL_DEVICE_TYPE_ALL,
};
use tracy_opencl::__layer::{self as engine, Driver, info, lock, text};

use crate::arguments::Ptr;
use crate::entry::Below;

/// A device's number is its index here.
static KNOWN: Mutex<Vec<Known>> = Mutex::new(Vec::new());

struct Known {
    /// Zero once a new sub-device has taken the address.
    handle: usize,
    device: Device,
}

#[derive(Clone)]
pub struct Device {
    pub number: u32,
    /// The root device's, such as `NVIDIA H100 #1`.
    pub label: String,
    pub sub_device: Option<u32>,
    pub timing: Arc<engine::Device>,
}

impl Device {
    /// # Safety
    /// `handle` must be a live device.
    pub unsafe fn of(below: Below, handle: Ptr) -> Option<Self> {
        // SAFETY: the caller vouches for the handle.
        unsafe { find_or_add(&mut lock(&KNOWN), below, handle) }
    }

    /// Numbers a sub-device that has just been made, perhaps at an earlier one's address.
    ///
    /// # Safety
    /// As for [`Device::of`].
    pub unsafe fn add_sub_device(below: Below, handle: Ptr) {
        let mut known = lock(&KNOWN);
        known
            .iter_mut()
            .filter(|known| known.handle == handle as usize)
            .for_each(|known| known.handle = 0);
        // SAFETY: the caller vouches for the handle.
        unsafe { find_or_add(&mut known, below, handle) };
    }

    pub fn place(&self) -> String {
        match self.sub_device {
            Some(number) => format!("{}, sub-device {number}", self.label),
            None => self.label.clone(),
        }
    }
}

pub fn label(number: u32) -> Option<(String, Option<u32>)> {
    lock(&KNOWN)
        .get(number as usize)
        .map(|known| (known.device.label.clone(), known.device.sub_device))
}

unsafe fn find_or_add(known: &mut Vec<Known>, below: Below, handle: Ptr) -> Option<Device> {
    const MAX_PARTITIONS: usize = 16;
    if let Some(known) = known.iter().find(|known| known.handle == handle as usize) {
        return Some(known.device.clone());
    }
    let get = below.clGetDeviceInfo?;
    // SAFETY: a live device keeps its parents alive, and each property is read as its own type.
    let device = unsafe {
        let parent = |&device: &Ptr| {
            info::<usize>(get, device, CL_DEVICE_PARENT_DEVICE)
                .ok()
                .filter(|&parent| parent != 0)
        };
        let ancestors = std::iter::successors(Some(handle), |device| {
            parent(device).map(|parent| parent as Ptr)
        });
        let root = ancestors.take(MAX_PARTITIONS).last()?;
        if root == handle {
            let resolution =
                info::<usize>(get, handle, CL_DEVICE_PROFILING_TIMER_RESOLUTION).unwrap_or(1000);
            let timing = Arc::new(engine::Device::observed(driver(below)?, resolution as u64));
            Device {
                number: known.len() as u32,
                label: new_label(known, below, handle)?,
                sub_device: None,
                timing,
            }
        } else {
            let root = find_or_add(known, below, root)?;
            let siblings = known
                .iter()
                .filter(|known| known.device.label == root.label)
                .count()
                - 1;
            Device {
                number: known.len() as u32,
                sub_device: Some(siblings as u32),
                ..root
            }
        }
    };
    known.push(Known {
        handle: handle as usize,
        device: device.clone(),
    });
    Some(device)
}

/// The device's name, with its index among the platform's devices of that name if there are several.
unsafe fn new_label(known: &[Known], below: Below, handle: Ptr) -> Option<String> {
    let (get, list) = (below.clGetDeviceInfo?, below.clGetDeviceIDs?);
    // SAFETY: the device is live, as are its platform and that platform's devices.
    let (name, twins) = unsafe {
        let name_of = |device: Ptr| {
            text(|size, to, needed| get(device, CL_DEVICE_NAME, size, to, needed))
                .unwrap_or_else(|_| "OpenCL device".into())
        };
        let platform = info::<usize>(get, handle, CL_DEVICE_PLATFORM).unwrap_or(0) as Ptr;
        let mut count = 0;
        list(platform, CL_DEVICE_TYPE_ALL, 0, null_mut(), &mut count);
        let mut twins: Vec<Ptr> = vec![null_mut(); count as usize];
        list(
            platform,
            CL_DEVICE_TYPE_ALL,
            count,
            twins.as_mut_ptr(),
            null_mut(),
        );
        let name = name_of(handle);
        twins.retain(|&device| !device.is_null() && name_of(device) == name);
        (name, twins)
    };
    let wanted = match twins.iter().position(|&device| device == handle) {
        Some(index) if twins.len() > 1 => format!("{name} #{index}"),
        _ => name.clone(),
    };
    // Another platform may offer a device of the same name.
    let others = (twins.len().max(1)..).map(|index| format!("{name} #{index}"));
    std::iter::once(wanted)
        .chain(others)
        .find(|label| known.iter().all(|known| known.device.label != *label))
}

fn driver(below: Below) -> Option<&'static Driver> {
    let driver = Driver {
        retain_event: below.clRetainEvent?,
        release_event: below.clReleaseEvent?,
        get_event_info: below.clGetEventInfo?,
        get_event_profiling_info: below.clGetEventProfilingInfo?,
    };
    // SAFETY: these are the OpenCL functions of those names.
    Some(unsafe { driver.shared() })
}
