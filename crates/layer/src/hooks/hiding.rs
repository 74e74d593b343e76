//! Switches profiling on for the program's queues, and answers its questions as if we were not there.

use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use opencl_sys::{
    CL_EVENT_COMMAND_QUEUE, CL_EVENT_REFERENCE_COUNT, CL_INVALID_VALUE,
    CL_PROFILING_INFO_NOT_AVAILABLE, CL_QUEUE_DEVICE, CL_QUEUE_ON_DEVICE,
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_PROPERTIES,
    CL_QUEUE_PROPERTIES_ARRAY, CL_SUCCESS,
};
use record::Record;
use timing::driver::info;

use crate::arguments::Ptr;
use crate::boundary::guarded;
use crate::call::Call;
use crate::devices::Device;
use crate::layer::Layer;
use crate::objects::{Object, find};
use crate::queues::Queue;
use crate::sampling::POCL_COST;
use crate::threads::Thread;

/// Answers a `clGet…Info` call with `values`.
///
/// # Safety
/// `to` must be null or have `size` bytes, and `needed` be null or writable.
pub unsafe fn answer<T: Copy>(values: &[T], size: usize, to: Ptr, needed: *mut usize) -> i32 {
    let bytes = size_of_val(values);
    if !to.is_null() && size < bytes {
        return CL_INVALID_VALUE;
    }
    // SAFETY: the caller vouches for both.
    unsafe {
        if !to.is_null() {
            to.cast::<u8>()
                .copy_from_nonoverlapping(values.as_ptr().cast(), bytes);
        }
        if !needed.is_null() {
            needed.write_unaligned(bytes);
        }
    }
    CL_SUCCESS
}

/// `create` makes the queue with the flags that it is given, and records its outcome in `call`.
///
/// # Safety
/// `device` must be what the program passed as a device.
pub unsafe fn create_queue(
    call: &mut Call,
    device: Ptr,
    asked: u64,
    asked_properties: Option<Vec<u64>>,
    mut create: impl FnMut(&mut Call, u64) -> Ptr,
) -> Ptr {
    let mut given = match asked & CL_QUEUE_ON_DEVICE {
        0 => asked | CL_QUEUE_PROFILING_ENABLE,
        _ => asked,
    };
    let mut handle = create(call, given);
    if handle.is_null() && given != asked {
        given = asked;
        handle = create(call, given);
    }
    if !handle.is_null() {
        let asked_properties = asked_properties.filter(|_| given != asked);
        // SAFETY: the driver has just accepted the device.
        guarded(|| unsafe { add_queue(call, handle, device, asked, given, asked_properties) });
    }
    handle
}

/// As [`create_queue`], where `create` takes a list of properties.
///
/// # Safety
/// Also, `properties` must be null or end with a zero key.
pub unsafe fn create_queue_with_properties(
    call: &mut Call,
    device: Ptr,
    properties: *const u64,
    mut create: impl FnMut(&mut Call, *const u64) -> Ptr,
) -> Ptr {
    let mut list = Vec::new();
    // SAFETY: the list is pairs of key and value, up to a zero key.
    unsafe {
        while !properties.is_null() && *properties.add(list.len()) != 0 {
            list.extend([*properties.add(list.len()), *properties.add(list.len() + 1)]);
        }
    }
    let asked_properties = match properties.is_null() {
        true => Vec::new(),
        false => [&list[..], &[0]].concat(),
    };
    let is_flags = |pair: &[u64]| pair[0] == u64::from(CL_QUEUE_PROPERTIES);
    let key = list.chunks(2).position(is_flags);
    let flags = key.map(|pair| 2 * pair + 1).unwrap_or_else(|| {
        list.extend([CL_QUEUE_PROPERTIES.into(), 0]);
        list.len() - 1
    });
    list.push(0);
    let asked = list[flags];
    let create = |call: &mut Call, given| {
        list[flags] = given;
        match given == asked {
            true => create(call, properties),
            false => create(call, list.as_ptr()),
        }
    };
    // SAFETY: the caller vouches for the device.
    unsafe { create_queue(call, device, asked, Some(asked_properties), create) }
}

/// Takes in a queue that was made out of our sight.
///
/// # Safety
/// The handle must be what the program passed as a queue.
#[cold]
pub unsafe fn adopt_queue(call: &Call, handle: Ptr) -> Option<Arc<Queue>> {
    let get = call.below.clGetCommandQueueInfo;
    let get = get.filter(|_| !handle.is_null())?;
    // SAFETY: the driver checks the handle, and a queue keeps its device alive.
    unsafe {
        let device = info::<usize>(get, handle, CL_QUEUE_DEVICE).ok()?;
        let flags = info::<u64>(get, handle, CL_QUEUE_PROPERTIES).ok()?;
        add_queue(call, handle, device as Ptr, flags, flags, None)
    }
}

unsafe fn add_queue(
    call: &Call,
    handle: Ptr,
    device: Ptr,
    asked: u64,
    given: u64,
    asked_properties: Option<Vec<u64>>,
) -> Option<Arc<Queue>> {
    // SAFETY: the caller vouches for the device.
    let device = unsafe { call.layer.devices.of(call.below, device) }?;
    if !device.is_introduced.swap(true, Relaxed) {
        // SAFETY: as above.
        unsafe { introduce(call, &device) };
    }
    let queue = (call.layer.queues).create(device, asked, given, asked_properties);
    let object = Object::Queue(queue.clone());
    call.layer.objects.add(call.thread, handle as usize, object);
    if given & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
        call.thread.emit(&Record::OutOfOrder(handle as u64));
    }
    Some(queue)
}

unsafe fn introduce(call: &Call, device: &Device) {
    let (layer, id) = (call.layer, device.about.id);
    if device.timing.habits().is_pocl {
        call.thread.emit(&Record::EventCost(id, &POCL_COST));
        layer.sampling.note_event_cost(id, POCL_COST);
    }
    // SAFETY: the caller vouches for the device.
    if let Some(identity) = unsafe { device.identity(call.below, layer.sampling.has_budget()) } {
        call.thread.emit(&Record::Device(&identity));
        layer.sender.wake_reader();
    }
    call.note_slow_work();
}

/// OpenCL 1.0's `clSetCommandQueueProperty`. `set` passes on the call with the flags that it is given.
///
/// # Safety
/// `old` must be null or writable.
pub unsafe fn set_queue_property(
    (layer, thread): (&Layer, &Thread),
    handle: Ptr,
    flags: u64,
    enable: bool,
    old: *mut u64,
    set: impl FnOnce(u64) -> i32,
) -> i32 {
    let Some(queue) = layer.objects.queue(handle as usize) else {
        return set(flags);
    };
    let keeps_profiling = !enable && queue.has_profiling.load(Relaxed);
    let status = set(match keeps_profiling {
        true => flags & !CL_QUEUE_PROFILING_ENABLE,
        false => flags,
    });
    if status != CL_SUCCESS {
        return status;
    }
    // SAFETY: the caller vouches for `old`.
    if let Some(old) = unsafe { old.as_mut() }.filter(|_| queue.hides_profiling.load(Relaxed)) {
        *old &= !CL_QUEUE_PROFILING_ENABLE;
    }
    if flags & CL_QUEUE_PROFILING_ENABLE != 0 {
        queue.has_profiling.fetch_or(enable, Relaxed);
        queue.hides_profiling.store(keeps_profiling, Relaxed);
    }
    if enable && flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
        queue.set_out_of_order();
        guarded(|| thread.emit(&Record::OutOfOrder(handle as u64)));
    }
    status
}

/// `ask` passes on the call with the size, buffer and place for the size that it is given.
///
/// # Safety
/// As for [`answer`].
pub unsafe fn queue_info(
    layer: &Layer,
    handle: Ptr,
    name: u32,
    (size, to, needed): (usize, Ptr, *mut usize),
    ask: impl FnOnce(usize, Ptr, *mut usize) -> i32,
) -> i32 {
    let Some(queue) = layer.objects.queue(handle as usize) else {
        return ask(size, to, needed);
    };
    // SAFETY: the caller vouches for the buffer, and the driver has checked its size.
    unsafe {
        if let (CL_QUEUE_PROPERTIES_ARRAY, Some(asked)) = (name, &queue.asked_properties) {
            // A driver from before OpenCL 3.0 refuses the question.
            return match ask(0, null_mut(), &mut 0) {
                CL_SUCCESS => answer(asked, size, to, needed),
                error => error,
            };
        }
        let status = ask(size, to, needed);
        if (status, name) == (CL_SUCCESS, CL_QUEUE_PROPERTIES)
            && !to.is_null()
            && queue.hides_profiling.load(Relaxed)
        {
            let flags = to.cast::<u64>();
            flags.write_unaligned(flags.read_unaligned() & !CL_QUEUE_PROFILING_ENABLE);
        }
        status
    }
}

/// The answer for an event whose queue the program believes to have no profiling.
///
/// # Safety
/// The handle must be what the program passed as an event.
#[inline]
pub unsafe fn refusal_of_times(call: &Call, event: Ptr) -> Option<i32> {
    let hides = |queue: &Queue| queue.hides_profiling.load(Relaxed);
    let objects = &call.layer.objects;
    let known = find!(objects, event, Object::Event(its) => its.as_ref().is_some_and(|its| hides(&its.queue)));
    // A callback is given its event after the program has released it, and extensions make events.
    let ask_for_queue = || {
        // SAFETY: the driver checks the handle, and a queue is as large as a `usize`.
        let queue =
            unsafe { info::<usize>(call.below.clGetEventInfo?, event, CL_EVENT_COMMAND_QUEUE) };
        objects.queue(queue.ok()?).map(|queue| hides(&queue))
    };
    let is_hidden = known.or_else(ask_for_queue)?;
    is_hidden.then_some(CL_PROFILING_INFO_NOT_AVAILABLE)
}

/// Runs `ask`, a `clGetEventInfo` call, and takes our references out of a reference count.
///
/// # Safety
/// `to` must be the call's buffer.
#[inline]
pub unsafe fn event_info(
    layer: &Layer,
    event: Ptr,
    name: u32,
    to: Ptr,
    mut ask: impl FnMut() -> i32,
) -> i32 {
    let queue = (name == CL_EVENT_REFERENCE_COUNT && !to.is_null())
        .then(|| layer.objects.queue_of(event as usize));
    let Some(queue) = queue.flatten() else {
        return ask();
    };
    let ask_and_subtract = |ours: usize| {
        let status = os::locks::calling_out(&mut ask);
        if status == CL_SUCCESS {
            let count = to.cast::<u32>();
            // SAFETY: the driver has just stored a count there.
            unsafe { count.write_unaligned(count.read_unaligned().saturating_sub(ours as u32)) };
        }
        Some(status)
    };
    guarded(|| queue.with_references(event, ask_and_subtract)).unwrap_or(CL_INVALID_VALUE)
}
