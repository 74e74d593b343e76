//! Devices and sub-devices.

use super::platform::{EXTENSIONS, VENDOR, VERSION};
use crate::c_args::{In, Out};
use crate::counters::Counter;
use crate::handle::{self, Body, Handle, Kind, Ref};
use crate::storage::Storage;
use crate::{ClResult, clock, require, settings};
use opencl_sys::*;
use std::sync::LazyLock;

const ROOT_COMPUTE_UNITS: u32 = 8;
pub(super) const MAX_WORK_GROUP_SIZE: usize = 1024;
pub(super) const MAX_ALLOCATION: usize = 1 << 30;

pub struct Device {
    name: &'static str,
    compute_units: u32,
    parent: Option<Ref<Device>>,
    partition: Vec<isize>,
}

impl Body for Device {
    const KIND: Kind = Kind::Device;
    const INVALID: i32 = CL_INVALID_DEVICE;
}

static ROOTS: LazyLock<Vec<Ref<Device>>> = LazyLock::new(|| {
    let Some(settings) = &*settings::START_UP else {
        return Vec::new();
    };
    let name = settings.device_name.as_str();
    let root = || Device {
        name,
        compute_units: ROOT_COMPUTE_UNITS,
        parent: None,
        partition: Vec::new(),
    };
    (0..settings.devices)
        .map(|_| Ref::unaudited(root()))
        .collect()
});

pub(super) fn devices_of_type(wanted: cl_device_type) -> ClResult<&'static [Ref<Device>]> {
    require(
        !ROOTS.is_empty() && wanted & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT) != 0,
        CL_DEVICE_NOT_FOUND,
    )?;
    Ok(if wanted & CL_DEVICE_TYPE_GPU == 0 {
        &ROOTS[..1]
    } else {
        &ROOTS
    })
}

/// The partition's properties with their ending zeros, and each part's compute units.
fn partition(properties: In<isize>, available: u32) -> ClResult<(Vec<isize>, Vec<isize>)> {
    let available = available as isize;
    match properties.items(1) {
        [CL_DEVICE_PARTITION_EQUALLY] => {
            let each = properties.items(2)[1];
            require((1..=available).contains(&each), CL_DEVICE_PARTITION_FAILED)?;
            Ok((
                properties.items(3).to_vec(),
                vec![each; (available / each) as usize],
            ))
        }
        [CL_DEVICE_PARTITION_BY_COUNTS] => {
            let parts: Vec<_> = (1..)
                .map(|at| properties.items(at + 1)[at])
                .take_while(|units| *units != 0)
                .collect();
            let fits = parts.iter().all(|units| (1..=available).contains(units))
                && (1..=available).contains(&parts.iter().sum());
            require(fits, CL_INVALID_DEVICE_PARTITION_COUNT)?;
            Ok((
                [&[CL_DEVICE_PARTITION_BY_COUNTS], &parts[..], &[0, 0]].concat(),
                parts,
            ))
        }
        _ => Err(CL_INVALID_VALUE),
    }
}

entry_points! {
    fn clGetDeviceIDs(_platform: usize, wanted: u64, room: u32, devices: Out<usize>, count: Out<u32>) {
        require(devices.is_null() || room > 0, CL_INVALID_VALUE)?;
        count.set(0);
        let found = devices_of_type(wanted)?;
        devices.set_all(&found.iter().take(room as usize).map(Ref::address).collect::<Vec<_>>());
        count.set(found.len() as u32);
        Ok(())
    }

    fn clCreateSubDevices(parent: Handle<Device>, properties: In<isize>, room: u32, devices: Out<Handle<Device>>, count: Out<u32>) {
        let parent = parent.get()?;
        let (partition, parts) = partition(properties, parent.compute_units)?;
        if !devices.is_null() {
            require(room as usize >= parts.len(), CL_INVALID_VALUE)?;
            let create = |&units: &isize| {
                let (name, partition) = (parent.name, partition.clone());
                Handle::create(Device { name, compute_units: units as u32, parent: Some(parent.clone()), partition })
            };
            devices.set_all(&parts.iter().map(create).collect::<Vec<_>>());
        }
        count.set(parts.len() as u32);
        Ok(())
    }

    fn clRetainDevice(device: Handle<Device>) {
        if device.get()?.parent.is_some() {
            return device.retain();
        }
        Counter::Retains(Kind::Device).add_one();
        Ok(())
    }

    fn clReleaseDevice(device: Handle<Device>) {
        if device.get()?.parent.is_some() {
            return device.release();
        }
        Counter::Releases(Kind::Device).add_one();
        Ok(())
    }

    fn clGetDeviceInfo(device: Handle<Device>, name: u32) -> info(reply) {
        let device = device.get()?;
        match name {
            CL_DEVICE_NAME => reply.text(device.name),
            CL_DEVICE_VENDOR => reply.text(VENDOR),
            CL_DEVICE_VERSION => reply.text(settings::START_UP.as_ref().and_then(|settings| settings.device_version.as_deref()).unwrap_or(VERSION)),
            CL_DEVICE_MAX_ON_DEVICE_QUEUES if crate::habits::has_child_kernels() => reply.one(1u32),
            CL_DEVICE_NUMERIC_VERSION => reply.one(3u32 << 22),
            CL_DRIVER_VERSION => reply.text(env!("CARGO_PKG_VERSION")),
            CL_DEVICE_OPENCL_C_VERSION => reply.text("OpenCL C 1.2 scripted"),
            CL_DEVICE_PROFILE => reply.text("FULL_PROFILE"),
            CL_DEVICE_EXTENSIONS if settings::DISCRETE.is_on() => reply.text(&format!("{EXTENSIONS} cl_khr_device_uuid")),
            CL_DEVICE_UUID_KHR if settings::DISCRETE.is_on() => reply.list(&0x0001_0203_0405_0607_0809_0a0b_0c0d_0e0f_u128.to_be_bytes()),
            CL_DEVICE_HOST_UNIFIED_MEMORY => reply.one(u32::from(!settings::DISCRETE.is_on())),
            CL_DEVICE_EXTENSIONS => reply.text(EXTENSIONS),
            CL_DEVICE_TYPE if settings::PROCESSOR.is_on() => reply.one(CL_DEVICE_TYPE_CPU),
            CL_DEVICE_TYPE => reply.one(CL_DEVICE_TYPE_GPU),
            CL_DEVICE_PLATFORM => reply.one(handle::platform()),
            CL_DEVICE_PARENT_DEVICE => reply.one(device.parent.as_ref().map_or(0, Ref::address)),
            CL_DEVICE_REFERENCE_COUNT => reply.one(if device.parent.is_some() { device.references() } else { 1 }),
            CL_DEVICE_MAX_COMPUTE_UNITS | CL_DEVICE_PARTITION_MAX_SUB_DEVICES => reply.one(device.compute_units),
            CL_DEVICE_PARTITION_PROPERTIES => reply.list(&[CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS]),
            CL_DEVICE_PARTITION_TYPE => reply.list(&device.partition),
            CL_DEVICE_PROFILING_TIMER_RESOLUTION => reply.one(clock::tick() as usize),
            CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => reply.one(super::queue::supported_properties()),
            CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE => reply.one(CL_TRUE),
            CL_DEVICE_IMAGE_SUPPORT | CL_DEVICE_LINKER_AVAILABLE => reply.one(0u32),
            CL_DEVICE_VENDOR_ID => reply.one(settings::VENDOR_ID.load(std::sync::atomic::Ordering::Relaxed) as u32),
            CL_DEVICE_ADDRESS_BITS => reply.one(usize::BITS),
            CL_DEVICE_MEM_BASE_ADDR_ALIGN => reply.one(8 * Storage::ALIGNMENT as u32),
            CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => reply.one(3u32),
            CL_DEVICE_MAX_WORK_ITEM_SIZES => reply.list(&[MAX_WORK_GROUP_SIZE; 3]),
            CL_DEVICE_MAX_WORK_GROUP_SIZE => reply.one(MAX_WORK_GROUP_SIZE),
            CL_DEVICE_GLOBAL_MEM_SIZE | CL_DEVICE_MAX_MEM_ALLOC_SIZE => reply.one(MAX_ALLOCATION as u64),
            CL_DEVICE_SVM_CAPABILITIES => reply.one(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
            _ => Err(CL_INVALID_VALUE),
        }
    }
}
