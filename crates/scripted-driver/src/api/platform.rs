//! The one platform, and how the loader finds it.

use crate::c_args::Out;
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
            CL_PLATFORM_NAME => reply.text(settings::START_UP.as_ref().map_or("", |settings| &settings.platform_name)),
            CL_PLATFORM_VENDOR => reply.text(VENDOR),
            CL_PLATFORM_EXTENSIONS => reply.text(EXTENSIONS),
            CL_PLATFORM_ICD_SUFFIX_KHR => reply.text("SCRIPTED"),
            CL_PLATFORM_NUMERIC_VERSION => reply.one(3u32 << 22),
            CL_PLATFORM_HOST_TIMER_RESOLUTION => reply.one(0u64),
            _ => Err(CL_INVALID_VALUE),
        }
    }
}
