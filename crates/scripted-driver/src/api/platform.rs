//! The one platform, and how the loader finds it.

use crate::c_args::{In, Out};
use crate::dispatch::{self, Entry};
use crate::{handle, require, settings};
use opencl_sys::*;

pub(super) const VERSION: &str = "OpenCL 3.0 scripted";
pub(super) const VENDOR: &str = "tracy-opencl";
pub(super) const EXTENSIONS: &str = "cl_khr_icd cl_intel_unified_shared_memory";

entry_points! {
    fn clGetPlatformIDs(room: u32, platforms: Out<usize>, count: Out<u32>) {
        count.set(settings::START_UP.is_some().into());
        require(settings::START_UP.is_some(), CL_PLATFORM_NOT_FOUND_KHR)?;
        require(platforms.is_null() || room > 0, CL_INVALID_VALUE)?;
        platforms.set(handle::platform());
        Ok(())
    }

    fn clGetPlatformInfo(_platform: usize, name: u32) -> info(reply) {
        match name {
            CL_PLATFORM_PROFILE => reply.text("FULL_PROFILE"),
            CL_PLATFORM_VERSION => reply.text(VERSION),
            CL_PLATFORM_NAME => reply.text("Scripted Driver"),
            CL_PLATFORM_VENDOR => reply.text(VENDOR),
            CL_PLATFORM_EXTENSIONS => reply.text(EXTENSIONS),
            CL_PLATFORM_ICD_SUFFIX_KHR => reply.text("SCRIPTED"),
            CL_PLATFORM_NUMERIC_VERSION => reply.one(3u32 << 22),
            CL_PLATFORM_HOST_TIMER_RESOLUTION => reply.one(0u64),
            _ => Err(CL_INVALID_VALUE),
        }
    }
}

/// The only exported symbol. The table must not hold it, since the loader's own of the same name
/// could take its place.
#[unsafe(export_name = "clGetExtensionFunctionAddress")]
extern "C" fn loader_entry(name: In<u8>) -> usize {
    clGetExtensionFunctionAddress(name)
}

pub extern "C" fn clGetExtensionFunctionAddress(name: In<u8>) -> usize {
    Entry::clGetExtensionFunctionAddress.count_call();
    name.text()
        .map_or(0, |name| dispatch::function_named(&name))
}

pub extern "C" fn clGetExtensionFunctionAddressForPlatform(
    _platform: usize,
    name: In<u8>,
) -> usize {
    Entry::clGetExtensionFunctionAddressForPlatform.count_call();
    name.text()
        .map_or(0, |name| dispatch::function_named(&name))
}
