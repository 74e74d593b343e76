//! What the tables do for a call besides passing it on.
//!
//! Each `unsafe` function here needs its pointers and handles to be as the OpenCL function that it
//! serves requires.

use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

use opencl_sys::{
    CL_EVENT_COMMAND_EXECUTION_STATUS, CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_COPY_HOST_PTR,
    CL_MEM_FLAGS, CL_MEM_SIZE, CL_MEM_USE_HOST_PTR, CL_PROGRAM_BUILD_LOG, CL_PROGRAM_DEVICES,
    CL_SUCCESS,
};
use os::locks::guarded;
use record::{CommandKind, Detail, ObjectKind, Poll, Record};
use timing::driver::{info, list, text};
use timing::{Collector, Pass};

use crate::arguments::{Argument, Ptr, Query, Returned, StatusOut, Text, items};
use crate::call::Call;
use crate::enqueue::{Does, queue_of};
use crate::objects::{Binding, Object, QueueRef};
use crate::transfers::{Extent, Transfer};
use crate::{hiding, kernels};

#[inline(always)]
pub fn pass<R: Returned>(call: &mut Call, next: impl FnOnce() -> R) -> R {
    let result = call.time(next);
    call.outcome = result.outcome(CL_SUCCESS);
    result
}

/// For a launch that was to be only counted, and has failed.
#[cold]
pub fn pass_unrecorded<R: Returned>(call: &mut Call, result: R) -> R {
    call.is_only_counted = true;
    pass(call, || result)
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
        call.layer.has_objects.store(true, Relaxed);
        call.has_own_work
            .set(call.function.about.role == record::Role::MayBuild);
        guarded(|| {
            object(call, made)
                .map(|object| call.layer.objects.add(call.thread, made as usize, object))
        });
    }
}

/// For an object of which there is nothing to know but the device memory that it takes.
pub fn a(kind: ObjectKind, bytes: usize) -> impl FnOnce(&Call, Ptr) -> Option<Object> {
    move |_, _| Some(Object::Plain(kind, bytes))
}

/// `made` is a memory object that the driver has just returned.
pub fn memory_object(call: &Call, made: Ptr) -> Option<Object> {
    let get = call.below.clGetMemObjectInfo?;
    // SAFETY: the object is live, and both properties are as large as a `usize`.
    let of = |name| unsafe { info::<usize>(get, made, name) }.unwrap_or(0);
    // A view of other memory inherits its flags, and adds nothing.
    let size = match of(CL_MEM_ASSOCIATED_MEMOBJECT) {
        0 => of(CL_MEM_SIZE),
        viewed => {
            call.detail.set(Detail::Views(viewed as u64));
            0
        }
    };
    // SAFETY: as above, and the flags are a `u64`.
    let flags = unsafe { info::<u64>(get, made, CL_MEM_FLAGS) }.unwrap_or(0);
    call.bytes.set(if flags & CL_MEM_COPY_HOST_PTR == 0 {
        0
    } else {
        size as u64
    });
    Some(Object::Memory(
        if flags & CL_MEM_USE_HOST_PTR == 0 {
            size
        } else {
            0
        },
        Binding::None,
    ))
}

#[inline(always)]
pub fn copies(extent: Extent) -> Does {
    Does::Moves(Transfer::Copy(extent))
}

pub unsafe fn command_buffer(call: &Call, count: u32, queues: *const Ptr) -> Option<Object> {
    // SAFETY: see the module.
    let queue = unsafe { queue_of(call, first_of(count, queues)) };
    Some(Object::CommandBuffer(queue.map(|queue| (*queue).clone())))
}

/// `made` is a kernel that the driver has just returned.
pub fn kernel_object(call: &Call, made: Ptr) -> Option<Object> {
    // SAFETY: the kernel is live.
    let name = unsafe { kernels::name_of(call, made) };
    let unnamed = || call.layer.names.of("(unnamed kernel)", CommandKind::Kernel);
    Some(Object::Kernel(name.unwrap_or_else(unnamed)))
}

/// `made` is a sub-device that the driver has just returned.
pub fn sub_device_object(call: &Call, made: Ptr) -> Option<Object> {
    // SAFETY: the device is live.
    unsafe { call.layer.devices.add_sub_device(call.below, made) };
    Some(Object::Plain(ObjectKind::SubDevice, 0))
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
        guarded(|| call.layer.objects.retain(call.thread, handle as usize));
    }
    status
}

#[inline]
pub fn release<R: Returned>(call: &mut Call, handle: Ptr, next: impl FnOnce() -> R) -> R {
    let last = guarded(|| call.layer.objects.release(call.thread, handle as usize));
    // Events that we still hold would put off the program's destructor callbacks.
    match &last {
        Some(Object::Queue(queue)) => guarded(|| _ = queue.collect(Pass::Thorough)),
        // This may be the program's last act before `_exit` or a signal.
        Some(Object::Plain(ObjectKind::Context, _)) => {
            let began = os::now();
            call.layer.let_go_of_finished();
            guarded(|| call.layer.checkpoint(true));
            guarded(|| call.own_up(began));
        }
        _ => {}
    }
    let result = pass(call, next);
    guarded(|| match last {
        last if !call.has_succeeded() => {
            call.layer
                .objects
                .unrelease(call.thread, handle as usize, last)
        }
        Some(Object::Queue(queue)) => {
            queue.is_released.store(true, Relaxed);
            queue.collect(Pass::Thorough);
        }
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
    // SAFETY: see the module.
    let pointers = unsafe { items(pointers, count as usize) };
    let release = |&pointer: &Ptr| {
        (
            pointer as usize,
            call.layer.objects.release(call.thread, pointer as usize),
        )
    };
    let released: Vec<_> = guarded(|| pointers.iter().map(release).collect());
    let status = next(call);
    if status != CL_SUCCESS {
        guarded(|| {
            released.into_iter().for_each(|(pointer, last)| {
                call.layer.objects.unrelease(call.thread, pointer, last)
            })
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
            call.thread.emit(&Record::Warning(&format!(
                "{} failed:\n{log}",
                call.function.about.name
            )))
        });
        call.note = Some(log);
    }
}

/// `note` gives `Some` if the argument needs a record.
#[inline(always)]
pub fn set_argument(
    call: &mut Call,
    next: impl FnOnce() -> i32,
    note: impl FnOnce(&Call) -> Option<()>,
) -> i32 {
    let (thread, may_count) = (call.thread, call.may_be_only_counted());
    call.is_only_counted = may_count && thread.arguments.take_turn();
    let status = pass(call, next);
    guarded(|| {
        let needs_record = status == CL_SUCCESS && note(call).is_some();
        match call.is_only_counted {
            _ if status != CL_SUCCESS || !may_count => {}
            false => {
                let each_ns = call.returned.since(call.began);
                thread.count_next_arguments(&call.function.about, each_ns);
            }
            true if needs_record => {
                let (now, each_ns) = (os::now(), thread.state().samplers.argument_ns());
                (call.began, call.returned) = (now - each_ns as i64, now);
                call.is_only_counted = false;
            }
            true => thread.arguments.count(),
        }
    });
    status
}

pub fn finish(call: &mut Call, queue: Ptr, next: impl FnOnce() -> i32) -> i32 {
    let queue = guarded(|| call.layer.objects.queue(queue as usize));
    // Inside the call's time, since the program would be waiting meanwhile.
    let mut caught_up = None;
    let status = pass(call, || {
        caught_up = guarded(|| queue.as_ref()?.collect_deferred().then(os::now));
        next()
    });
    guarded(|| caught_up.map(|until| call.own_up_unless_hidden(until)));
    (call.waited_for, call.has_finished_queue) = (queue, true);
    status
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
        call.waited_for = guarded(|| {
            call.layer
                .objects
                .queue_of(last as usize)
                .map(QueueRef::Other)
        });
    }
    status
}

#[inline]
pub unsafe fn event_info(
    call: &mut Call,
    event: Ptr,
    name: Query,
    to: Ptr,
    next: impl Fn() -> i32,
) -> i32 {
    call.is_poll = name.0 == CL_EVENT_COMMAND_EXECUTION_STATUS && !to.is_null();
    // SAFETY: see the module.
    let status = unsafe { hiding::event_info(call.layer, event, name.0, to, || pass(call, &next)) };
    if call.is_poll && status == CL_SUCCESS {
        // SAFETY: the driver has stored a status.
        let is_over = unsafe { to.cast::<i32>().read_unaligned() } <= 0;
        note_poll(call, event as usize, is_over);
    }
    status
}

/// A run of polls ends when the event that it waited for is over.
#[inline]
fn note_poll(call: &mut Call, event: usize, is_over: bool) {
    let awaited = call.thread.awaited.load(Relaxed);
    let (poll, awaited) = match is_over {
        false => (Poll::MoreMayFollow, event),
        true if awaited == event => {
            call.waited_for = guarded(|| call.layer.objects.queue_of(event).map(QueueRef::Other));
            (Poll::Last, 0)
        }
        // A lone look at a finished event must not stretch to the next call, which may be far off.
        true if awaited == 0 => (Poll::Last, 1),
        true => (Poll::MoreMayFollow, awaited),
    };
    call.poll = Some(poll);
    call.thread.awaited.store(awaited, Relaxed);
}

/// Hands out our stand-in for an extension function that we know.
pub fn look_up(call: &mut Call, name: Text, next: impl FnOnce() -> Ptr) -> Ptr {
    let address = pass(call, next);
    let stand_in = name
        .text()
        .and_then(|name| super::extensions::stand_in_for(name.to_bytes()));
    let enqueues = |name: &CStr| name.to_bytes().starts_with(b"clEnqueue");
    if stand_in.is_none() && !address.is_null() && name.text().is_some_and(enqueues) {
        // We shall not see which threads call it.
        call.layer.keeps_profiling.store(true, Relaxed);
    }
    stand_in.map_or(address, |stand_in| {
        stand_in.over(address as usize, call.below) as Ptr
    })
}

/// The first of `count` handles, or null.
pub unsafe fn first_of(count: u32, handles: *const Ptr) -> Ptr {
    // SAFETY: see the module.
    unsafe { items(handles, count.min(1) as usize) }
        .first()
        .copied()
        .unwrap_or(null_mut())
}
