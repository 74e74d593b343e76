//! What the tables do for a call besides passing it on.
//!
//! Each `unsafe` function here needs its pointers and handles to be as the OpenCL function that it
//! serves requires.

use std::ptr::null_mut;

use opencl_sys::{
    CL_EVENT_COMMAND_EXECUTION_STATUS, CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_SIZE,
    CL_PROGRAM_BUILD_LOG, CL_PROGRAM_DEVICES, CL_SUCCESS,
};
use tracy_opencl::__layer::{guarded, info, list, text};
use tracy_opencl_outputs::summary::CommandKind;

use crate::arguments::{Ptr, Query, Returned, StatusOut, Text};
use crate::call::Call;
use crate::devices::Device;
use crate::enqueue::kernel_name;
use crate::names::CommandName;
use crate::objects::{self, Object};
use crate::polls::Poll;
use crate::recent::{self, QueueRef};
use crate::{ending, hiding};

#[inline(always)]
pub fn pass<R: Returned>(call: &mut Call, next: impl FnOnce() -> R) -> R {
    let result = call.time(next);
    call.outcome = result.outcome(CL_SUCCESS);
    result
}

/// For a function that stores its status, where the program may have given no place for it.
pub unsafe fn pass_with_status(
    call: &mut Call,
    out: StatusOut,
    next: impl FnOnce(StatusOut) -> Ptr,
) -> Ptr {
    const UNTOUCHED: i32 = i32::MAX;
    let mut status = UNTOUCHED;
    let result = call.time(|| next(&mut status));
    call.outcome = result.outcome(if status == UNTOUCHED {
        CL_SUCCESS
    } else {
        status
    });
    if status != UNTOUCHED && !out.is_null() {
        // SAFETY: the program gave this place for the status.
        unsafe { out.write(status) };
    }
    result
}

pub unsafe fn create(
    call: &mut Call,
    out: StatusOut,
    next: impl FnOnce(StatusOut) -> Ptr,
    object: impl FnOnce(&Call, Ptr) -> Option<Object>,
) -> Ptr {
    // SAFETY: see the module.
    let made = unsafe { pass_with_status(call, out, next) };
    made_object(call, made, object);
    made
}

pub fn made_object(call: &Call, made: Ptr, object: impl FnOnce(&Call, Ptr) -> Option<Object>) {
    if !made.is_null() {
        guarded(|| {
            object(call, made).map(|object| objects::add(call.layer, made as usize, object))
        });
    }
}

/// For an object of which there is nothing more to know.
pub fn a(object: Object) -> impl FnOnce(&Call, Ptr) -> Option<Object> {
    |_, _| Some(object)
}

/// `made` is a memory object that the driver has just returned.
pub fn memory_object(call: &Call, made: Ptr) -> Option<Object> {
    let get = call.below.clGetMemObjectInfo?;
    // SAFETY: the object is live, and both properties are as large as a `usize`.
    let of = |name| unsafe { info::<usize>(get, made, name) }.unwrap_or(0);
    Some(Object::memory(
        "cl_mem",
        if of(CL_MEM_ASSOCIATED_MEMOBJECT) == 0 {
            of(CL_MEM_SIZE)
        } else {
            0
        },
    ))
}

/// `made` is a kernel that the driver has just returned.
pub fn kernel_object(call: &Call, made: Ptr) -> Option<Object> {
    // SAFETY: the kernel is live.
    let name = unsafe { kernel_name(call, made) };
    let unnamed = || CommandName::of(call.layer, "(unnamed kernel)", CommandKind::Kernel);
    Some(Object::Kernel(name.unwrap_or_else(unnamed)))
}

/// `made` is a sub-device that the driver has just returned.
pub fn sub_device_object(call: &Call, made: Ptr) -> Option<Object> {
    // SAFETY: the device is live.
    unsafe { Device::add_sub_device(call.below, made) };
    Some(Object::SubDevice)
}

/// For a function that fills an array with new objects. `next` takes the place for their number.
pub unsafe fn create_several(
    call: &mut Call,
    (room, array, count_out): (u32, *mut Ptr, *mut u32),
    next: impl FnOnce(*mut u32) -> i32,
    object: fn(&Call, Ptr) -> Option<Object>,
) -> i32 {
    let mut own_count = 0;
    let count = if count_out.is_null() && !array.is_null() {
        &raw mut own_count
    } else {
        count_out
    };
    let status = pass(call, || next(count));
    if status == CL_SUCCESS && !array.is_null() {
        // SAFETY: the driver has stored the count, and that many objects if there was room.
        let made = unsafe { std::slice::from_raw_parts(array, room.min(*count) as usize) };
        made.iter()
            .for_each(|&made| made_object(call, made, object));
    }
    status
}

#[inline]
pub fn retain(call: &mut Call, handle: Ptr, next: impl FnOnce() -> i32) -> i32 {
    let status = pass(call, next);
    if status == CL_SUCCESS {
        guarded(|| objects::retain(handle as usize));
    }
    status
}

#[inline]
pub fn release<R: Returned>(call: &mut Call, handle: Ptr, next: impl FnOnce() -> R) -> R {
    let last = guarded(|| objects::release(call.layer, handle as usize));
    // Events that we still hold would put off the program's destructor callbacks.
    match &last {
        Some(Object::Queue(queue)) => guarded(|| _ = queue.context.collect_thoroughly()),
        Some(Object::Context) => guarded(|| ending::after_context(call.layer)),
        _ => {}
    }
    let result = pass(call, next);
    guarded(|| match last {
        last if !call.has_succeeded() => objects::unrelease(call.layer, handle as usize, last),
        Some(Object::Queue(queue)) => queue.context.retire(),
        _ => {}
    });
    result
}

/// For `clEnqueueSVMFree`, which may free the pointers before it returns.
pub unsafe fn free_later(
    call: &mut Call,
    count: u32,
    pointers: *const Ptr,
    next: impl FnOnce(&mut Call) -> i32,
) -> i32 {
    let pointers = if pointers.is_null() {
        &[]
    } else {
        // SAFETY: see the module.
        unsafe { std::slice::from_raw_parts(pointers, count as usize) }
    };
    let release = |&pointer: &Ptr| {
        (
            pointer as usize,
            objects::release(call.layer, pointer as usize),
        )
    };
    let released: Vec<_> = guarded(|| pointers.iter().map(release).collect());
    let status = next(call);
    if status != CL_SUCCESS {
        guarded(|| {
            released
                .into_iter()
                .for_each(|(pointer, last)| objects::unrelease(call.layer, pointer, last))
        });
    }
    status
}

/// Adds the build log to a call that has failed to build `program`.
pub unsafe fn explain_build(call: &mut Call, program: Ptr) {
    let (Some(get), Some(get_log)) = (
        call.below.clGetProgramInfo,
        call.below.clGetProgramBuildInfo,
    ) else {
        return;
    };
    if call.has_succeeded()
        || program.is_null()
        || call.outcome.status == opencl_sys::CL_INVALID_PROGRAM
    {
        return;
    }
    // SAFETY: the driver has accepted the program, which keeps its devices alive.
    let logs: Vec<String> = guarded(|| unsafe {
        let devices =
            list::<usize>(|size, to, needed| get(program, CL_PROGRAM_DEVICES, size, to, needed));
        let log_of = |device| {
            text(|size, to, needed| {
                get_log(
                    program,
                    device as Ptr,
                    CL_PROGRAM_BUILD_LOG,
                    size,
                    to,
                    needed,
                )
            })
            .ok()
        };
        devices
            .into_iter()
            .flatten()
            .filter_map(log_of)
            .filter(|log| !log.is_empty())
            .collect()
    });
    if !logs.is_empty() {
        let log = logs.join("\n");
        guarded(|| {
            call.layer
                .warn_viewer(&format!("{} failed:\n{log}", call.function.name))
        });
        call.note = Some(log);
    }
}

pub fn finish(call: &mut Call, queue: Ptr, next: impl FnOnce() -> i32) -> i32 {
    call.waited_for = guarded(|| recent::queue(queue as usize));
    pass(call, next)
}

pub unsafe fn wait_for_events(
    call: &mut Call,
    count: u32,
    events: *const Ptr,
    next: impl FnOnce() -> i32,
) -> i32 {
    let status = pass(call, next);
    if status == CL_SUCCESS && count > 0 {
        // SAFETY: the driver has accepted the list.
        let last = unsafe { *events.add(count as usize - 1) };
        call.waited_for = guarded(|| objects::queue_of_event(last as usize));
    }
    status
}

#[inline]
pub fn is_poll(name: Query, to: Ptr) -> bool {
    name.0 == CL_EVENT_COMMAND_EXECUTION_STATUS && !to.is_null()
}

#[inline]
pub unsafe fn event_info(
    call: &mut Call,
    event: Ptr,
    name: Query,
    to: Ptr,
    next: impl Fn() -> i32,
) -> i32 {
    // SAFETY: see the module. The driver has stored a status where the call succeeded.
    unsafe {
        let status = hiding::event_info(event, name.0, to, || pass(call, &next));
        if is_poll(name, to) {
            let is_over = status != CL_SUCCESS || to.cast::<i32>().read_unaligned() <= 0;
            call.poll = Some(Poll {
                event: event as usize,
                is_over,
            });
        }
        status
    }
}

/// Hands out our stand-in for an extension function that we know.
pub fn look_up(call: &mut Call, name: Text, next: impl FnOnce() -> Ptr) -> Ptr {
    let address = pass(call, next);
    let stand_in = name
        .get()
        .and_then(|name| super::extensions::stand_in_for(name.to_bytes()));
    stand_in.map_or(address, |stand_in| {
        stand_in.over(address as usize, call.below) as Ptr
    })
}

/// The first of `count` handles, or null.
pub unsafe fn first_of(count: u32, handles: *const Ptr) -> Ptr {
    if count == 0 || handles.is_null() {
        null_mut()
    } else {
        // SAFETY: see the module.
        unsafe { *handles }
    }
}

/// The queue that a command buffer runs on unless it is given another.
pub fn recorded_for(buffer: Ptr) -> Option<QueueRef> {
    objects::find(buffer as usize, |object| match object {
        Object::CommandBuffer(queue) => queue.clone().map(QueueRef::new),
        _ => None,
    })
}
