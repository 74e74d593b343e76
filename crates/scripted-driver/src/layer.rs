//! This library is a loader layer too, which gives a real driver the habits of `habits`.

use crate::c_args::Out;
use crate::{habits, settings};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::cl_layer::CL_LAYER_API_VERSION_100;
use opencl_sys::*;
use std::ffi::c_void;
use std::io::Write;
use std::ptr::null_mut;
use std::sync::OnceLock;

static BELOW: OnceLock<cl_icd_dispatch> = OnceLock::new();

#[unsafe(no_mangle)]
extern "C" fn clGetLayerInfo(_name: u32, _size: usize, version: Out<u32>, size: Out<usize>) -> i32 {
    version.set(CL_LAYER_API_VERSION_100);
    size.set(size_of::<u32>());
    CL_SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    entries: u32,
    below: *const usize,
    entries_out: Out<u32>,
    ours: Out<*const cl_icd_dispatch>,
) -> i32 {
    let entries = entries.min((size_of::<cl_icd_dispatch>() / size_of::<usize>()) as u32);
    // SAFETY: the loader's table has that many entries, and zero is a valid entry.
    let mut table = *BELOW.get_or_init(|| unsafe {
        let mut table: cl_icd_dispatch = std::mem::zeroed();
        below.copy_to_nonoverlapping((&raw mut table).cast(), entries as usize);
        table
    });
    table.clGetEventProfilingInfo = Some(times);
    entries_out.set(entries);
    ours.set(Box::leak(Box::new(table)));
    if settings::START_UP.is_some() {
        CL_SUCCESS
    } else {
        CL_INVALID_VALUE
    }
}

unsafe extern "C" fn times(
    event: cl_event,
    name: u32,
    size: usize,
    value: *mut c_void,
    size_out: *mut usize,
) -> i32 {
    let Some((get, info)) = BELOW
        .get()
        .and_then(|below| below.clGetEventProfilingInfo.zip(below.clGetEventInfo))
    else {
        return CL_INVALID_OPERATION;
    };
    // SAFETY: the arguments are the caller's, and each answer has room.
    unsafe {
        let status = get(event, name, size, value, size_out);
        if status == CL_SUCCESS && !value.is_null() {
            let (mut truth, mut kind) = ([0_u64; 4], 0_u32);
            for (stamp, name) in truth.iter_mut().zip(CL_PROFILING_COMMAND_QUEUED..) {
                get(
                    event,
                    name,
                    size_of::<u64>(),
                    std::ptr::from_mut(stamp).cast(),
                    null_mut(),
                );
            }
            info(
                event,
                CL_EVENT_COMMAND_TYPE,
                size_of::<u32>(),
                (&raw mut kind).cast(),
                null_mut(),
            );
            if let Some(mut file) = settings::START_UP
                .as_ref()
                .and_then(|settings| settings.truth.as_ref())
                .filter(|_| name == CL_PROFILING_COMMAND_START)
            {
                let _ =
                    file.write_all(format!("{} {}\n", truth[0], truth[3] - truth[2]).as_bytes());
            }
            let which = (name - CL_PROFILING_COMMAND_QUEUED) as usize;
            value.cast::<u64>().write_unaligned(habits::reported(
                which,
                truth,
                kind == CL_COMMAND_MARKER,
            ));
        }
        status
    }
}
