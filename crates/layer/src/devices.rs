//! Devices, with labels that tell them apart.

use std::ptr::null_mut;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use opencl_sys::{
    CL_DEVICE_EXTENSIONS, CL_DEVICE_HOST_UNIFIED_MEMORY, CL_DEVICE_MAX_COMPUTE_UNITS,
    CL_DEVICE_NAME, CL_DEVICE_PARENT_DEVICE, CL_DEVICE_PCI_BUS_INFO_KHR, CL_DEVICE_PLATFORM,
    CL_DEVICE_TYPE, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, CL_DEVICE_UUID_KHR,
    CL_DEVICE_VERSION, CL_DRIVER_VERSION, CL_PLATFORM_NAME,
};
use os::locks::lock;
use record::DeviceIdentity;
use record::overlap::Busy;
use record::time::HostTime;
use rustc_hash::FxHashMap;
use timing::Habits;
use timing::driver::{Driver, info, text};

use crate::arguments::{Below, Ptr};

const MAX_PARTITIONS: usize = 16;
/// For a bus that is not known: PCIe 3 with 16 lanes, the slowest that is common.
const USUAL_BUS_GIGABITS: f64 = 128.0;
/// How much of a bus's raw rate a transfer reaches.
const BUS_YIELD: f64 = 0.75;

#[derive(Clone)]
pub struct Device {
    pub about: record::Device,
    /// A sub-device shares its root's.
    pub timing: Arc<timing::Device>,
    pub busy: Arc<Mutex<Busy<8192>>>,
    pub handle: usize,
    pub is_gpu: bool,
    /// It tells a kernel's registers and spills.
    pub has_intel_queries: bool,
    /// Whether its [identity](Device::identity) has been recorded.
    pub is_introduced: Arc<AtomicBool>,
}

impl Device {
    /// With `has_budget`, what an event costs is worth knowing on any driver.
    ///
    /// # Safety
    /// The device must be live.
    pub unsafe fn identity(&self, below: Below, has_budget: bool) -> Option<DeviceIdentity> {
        let (get, handle) = (below.clGetDeviceInfo?, self.handle as Ptr);
        let habits = self.timing.habits();
        // SAFETY: a live device keeps its platform so, and each property is read as its own type.
        unsafe {
            let own = |name| text(get, handle, name).unwrap_or_default();
            let platform = info::<usize>(get, handle, CL_DEVICE_PLATFORM).ok();
            let platform = || text(below.clGetPlatformInfo?, platform? as Ptr, CL_PLATFORM_NAME);
            let has_uuid = own(CL_DEVICE_EXTENSIONS).contains("cl_khr_device_uuid");
            let uuid = has_uuid.then(|| info::<[u8; 16]>(get, handle, CL_DEVICE_UUID_KHR).ok());
            let can_fill = own(CL_DEVICE_VERSION).as_str() >= "OpenCL 1.2";
            Some(DeviceIdentity {
                device: self.about.clone(),
                platform: platform().unwrap_or_default(),
                name: own(CL_DEVICE_NAME),
                driver_version: own(CL_DRIVER_VERSION),
                uuid: uuid.flatten().map(Vec::from).unwrap_or_default(),
                // Unasked, commands of ours go only to the driver on which that has been tried and matters.
                wants_event_cost: (has_budget || habits.is_nvidia)
                    && can_fill
                    && !habits.forbids_probes,
            })
        }
    }
}

#[derive(Default)]
pub struct Devices {
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// A sub-device stays until a new one takes its address.
    by_handle: FxHashMap<usize, Device>,
    /// How many sub-devices each label has had.
    labels: FxHashMap<String, u32>,
    count: u32,
}

impl Devices {
    /// # Safety
    /// `handle` must be a live device.
    pub unsafe fn of(&self, below: Below, handle: Ptr) -> Option<Device> {
        let find = |known: &Known| known.by_handle.get(&(handle as usize)).cloned();
        if let found @ Some(_) = find(&lock(&self.known)) {
            return found;
        }
        let get = below.clGetDeviceInfo?;
        // SAFETY: a live device keeps its parents alive, and each property is read as its own type.
        let (root, names, timing) = unsafe {
            let parent = |&device: &Ptr| {
                let parent = info::<usize>(get, device, CL_DEVICE_PARENT_DEVICE).ok()?;
                (parent != 0).then_some(parent as Ptr)
            };
            let ancestors = std::iter::successors(Some(handle), parent).take(MAX_PARTITIONS);
            match ancestors.last().filter(|&root| root != handle) {
                Some(root) => self
                    .of(below, root)
                    .map(|root| (Some(root.about.label), None, root.timing))?,
                None => {
                    let habits = Habits::of(get, below.clGetPlatformInfo, handle);
                    let timing = timing::Device::new(driver(below)?, habits, None, HostTime(0));
                    (None, labels(below, handle), Arc::new(timing))
                }
            }
        };
        // SAFETY: as above.
        let (extensions, kind, compute_units, shares_memory) = unsafe {
            let number = |property| info::<u32>(get, handle, property).ok();
            (
                text(get, handle, CL_DEVICE_EXTENSIONS).unwrap_or_default(),
                info::<u64>(get, handle, CL_DEVICE_TYPE).unwrap_or(0),
                number(CL_DEVICE_MAX_COMPUTE_UNITS),
                number(CL_DEVICE_HOST_UNIFIED_MEMORY),
            )
        };
        let is_intel_gpu = kind & CL_DEVICE_TYPE_GPU != 0
            && extensions.contains("cl_intel_required_subgroup_size");
        let is_discrete = kind & CL_DEVICE_TYPE_CPU == 0 && shares_memory == Some(0);
        let bus_gigabits = is_discrete.then(|| {
            // SAFETY: as above. The answer is four numbers.
            let address = || unsafe { info(get, handle, CL_DEVICE_PCI_BUS_INFO_KHR).ok() };
            let address = extensions.contains("cl_khr_pci_bus_info").then(address);
            let gigabits = address.flatten().and_then(os::pci_gigabits);
            gigabits.unwrap_or(USUAL_BUS_GIGABITS)
        });
        let mut known = lock(&self.known);
        find(&known).or_else(|| {
            let is_free = |label: &String| !known.labels.contains_key(label);
            let label = root.clone().or_else(|| names?.find(is_free))?;
            let sub_devices = known.labels.entry(label.clone()).or_default();
            let sub_device = root.map(|_| std::mem::replace(sub_devices, *sub_devices + 1));
            let device = Device {
                about: record::Device {
                    id: known.count,
                    label,
                    sub_device,
                    // Intel counts vector engines, and one work-group may fill a core that has 16.
                    compute_units: compute_units.unwrap_or(0) / if is_intel_gpu { 16 } else { 1 },
                    bus_bytes_per_ns: bus_gigabits
                        .map_or(0, |raw| (raw / 8.0 * BUS_YIELD).ceil() as u32),
                },
                handle: handle as usize,
                is_introduced: Arc::default(),
                is_gpu: kind & CL_DEVICE_TYPE_GPU != 0,
                has_intel_queries: is_intel_gpu,
                timing,
                busy: Arc::default(),
            };
            known.count += 1;
            known.by_handle.insert(device.handle, device.clone());
            Some(device)
        })
    }

    /// Numbers a sub-device that has just been made, perhaps at an earlier one's address.
    ///
    /// # Safety
    /// As for [`Devices::of`].
    pub unsafe fn add_sub_device(&self, below: Below, handle: Ptr) {
        lock(&self.known).by_handle.remove(&(handle as usize));
        // SAFETY: the caller vouches for the handle.
        unsafe { self.of(below, handle) };
    }
}

/// The device's name, with its index among the platform's devices of that name if there are several.
/// Further labels follow, since another platform may offer a device of the same name.
unsafe fn labels(below: Below, handle: Ptr) -> Option<impl Iterator<Item = String> + use<>> {
    let (get, list) = (below.clGetDeviceInfo?, below.clGetDeviceIDs?);
    // SAFETY: the device is live, as are its platform and that platform's devices.
    let (name, twins) = unsafe {
        let name_of = |device| text(get, device, CL_DEVICE_NAME).unwrap_or("OpenCL device".into());
        let platform = info::<usize>(get, handle, CL_DEVICE_PLATFORM).unwrap_or(0) as Ptr;
        let list = |room, to, count| list(platform, CL_DEVICE_TYPE_ALL, room, to, count);
        let mut count = 0;
        list(0, null_mut(), &raw mut count);
        let mut twins: Vec<Ptr> = vec![null_mut(); count as usize];
        list(count, twins.as_mut_ptr(), null_mut());
        let name = name_of(handle);
        twins.retain(|&device| !device.is_null() && name_of(device) == name);
        (name, twins)
    };
    let wanted = match twins.iter().position(|&device| device == handle) {
        Some(index) if twins.len() > 1 => format!("{name} #{index}"),
        _ => name.clone(),
    };
    let others = (twins.len().max(1)..).map(move |index| format!("{name} #{index}"));
    Some(std::iter::once(wanted).chain(others))
}

fn driver(below: Below) -> Option<&'static Driver> {
    let driver = Driver {
        retain_event: below.clRetainEvent?,
        release_event: below.clReleaseEvent?,
        get_event_info: below.clGetEventInfo?,
        get_event_profiling_info: below.clGetEventProfilingInfo?,
    };
    Some(Box::leak(Box::new(driver)))
}
