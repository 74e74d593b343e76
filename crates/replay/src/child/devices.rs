//! Which device to run on.

use anyhow::{Result, bail};
use cl3::device::*;
use cl3::platform::{CL_PLATFORM_NAME, get_platform_data, get_platform_ids};
use record::text::escape;

use super::opencl::{Handle, sizes, text};
use crate::trial::Device;

/// `asked` is a number from 0, or a part of a device's or a platform's name.
pub fn choose(original: &saved::Device, asked: Option<&str>) -> Result<(Handle, Device)> {
    let mut all = Vec::new();
    for platform in get_platform_ids().unwrap_or_default() {
        let devices = get_device_ids(platform, CL_DEVICE_TYPE_ALL).unwrap_or_default();
        all.extend(
            devices
                .iter()
                .map(|&its| (its, describe(platform, its, original))),
        );
    }
    if all.is_empty() {
        bail!("there is no OpenCL device; `tracy-opencl doctor` checks this machine");
    }
    let label =
        |(_, its): &(_, Device)| format!("{} ({})", its.identity.name, its.identity.platform);
    let labels: Vec<_> = all.iter().map(label).collect();
    let first = |is_it: fn(&Device) -> bool| all.iter().position(|its| is_it(&its.1));
    let Some(asked) = asked else {
        let index = first(|its| its.is_original).or(first(|its| its.is_gpu));
        return Ok(all.swap_remove(index.unwrap_or(0)));
    };
    let fits = |&index: &usize| match asked.parse::<usize>() {
        Ok(number) if number < labels.len().max(10) => index == number,
        _ => labels[index].to_lowercase().contains(&asked.to_lowercase()),
    };
    let problem = match &*Vec::from_iter((0..all.len()).filter(fits)) {
        [] => "no device",
        // Twins are as good as each other.
        [index, others @ ..] if others.iter().all(|&its| labels[its] == labels[*index]) => {
            return Ok(all.swap_remove(*index));
        }
        _ => "more than one device",
    };
    let line = |(index, label): (_, &String)| format!("\n  {index}: {}", escape(label));
    let list: String = labels.iter().enumerate().map(line).collect();
    bail!("{problem} fits {asked:?}; give a number or a part of a name:{list}")
}

fn describe(platform: Handle, device: Handle, original: &saved::Device) -> Device {
    let of = |property| get_device_data(device, property);
    let identity = saved::Device {
        platform: text(get_platform_data(platform, CL_PLATFORM_NAME)),
        name: text(of(CL_DEVICE_NAME)),
        driver_version: text(of(CL_DRIVER_VERSION)),
    };
    let kind = get_device_info(device, CL_DEVICE_TYPE).map_or(0, u64::from);
    Device {
        is_original: (&identity.platform, &identity.name) == (&original.platform, &original.name),
        identity,
        is_gpu: kind & CL_DEVICE_TYPE_GPU != 0,
        max_group: sizes(of(CL_DEVICE_MAX_WORK_GROUP_SIZE)).pop().unwrap_or(0),
        max_local: sizes(of(CL_DEVICE_MAX_WORK_ITEM_SIZES)),
        max_allocation: get_device_info(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE).map_or(0, u64::from),
        float_lanes: get_device_info(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)
            .map_or(1, u32::from)
            .into(),
        extensions: text(of(CL_DEVICE_EXTENSIONS)),
    }
}
