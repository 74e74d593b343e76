//! Calls that make, retain and release objects.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use opencl_sys::{
    CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_COPY_HOST_PTR, CL_MEM_FLAGS, CL_MEM_HOST_PTR,
    CL_MEM_OFFSET, CL_MEM_SIZE, CL_MEM_USE_HOST_PTR, CL_SUCCESS,
};
use record::{CommandKind, Detail, ObjectKind, Record, Region, Role};
use timing::Pass;
use timing::driver::info;

use super::enqueue::{first_of, queue_of};
use super::{kernels, pass, pass_with_status, refusals};
use crate::arguments::{Ptr, Returned, StatusOut, items};
use crate::boundary::guarded;
use crate::call::Call;
use crate::objects::{Memory, Object};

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
        (call.function.about.role == Role::MayBuild).then(|| call.note_slow_work());
        let add = |object| call.layer.objects.add(call.thread, made as usize, object);
        guarded(|| object(call, made).map(add));
    }
}

/// For an object of which there is nothing to know but the device memory that it takes.
pub fn a(kind: ObjectKind, bytes: usize) -> impl FnOnce(&Call, Ptr) -> Option<Object> {
    move |_, _| Some(Object::Plain(kind, bytes))
}

/// `made` is a memory object that the driver has just returned.
pub fn memory_object(call: &Call, made: Ptr) -> Option<Object> {
    let get = call.below.clGetMemObjectInfo?;
    // SAFETY: the object is live, and these properties are as large as a `usize`.
    let of = |name| unsafe { info::<usize>(get, made, name) }.unwrap_or(0);
    // SAFETY: as above, and the flags are a `u64`.
    let flags = unsafe { info::<u64>(get, made, CL_MEM_FLAGS) }.unwrap_or(0);
    let (size, viewed) = (
        of(CL_MEM_SIZE),
        Some(of(CL_MEM_ASSOCIATED_MEMOBJECT)).filter(|&its| its != 0),
    );
    // A view of other memory inherits its flags, and adds nothing.
    let borrowed = match viewed {
        Some(viewed) => {
            call.detail.set(Detail::Views(viewed as u64));
            Some(of(CL_MEM_OFFSET))
        }
        None => (flags & CL_MEM_USE_HOST_PTR != 0).then(|| of(CL_MEM_HOST_PTR)),
    };
    if let Some(start) = borrowed {
        let (start, bytes) = (start as u64, size as u64);
        call.thread.emit(&Record::Region(Region { start, bytes }));
    } else if flags & CL_MEM_COPY_HOST_PTR != 0 {
        call.bytes.set(size as u64);
    }
    Some(Object::Memory(Memory {
        bytes: if borrowed.is_some() { 0 } else { size },
        viewed,
        is_bound: false,
    }))
}

/// As [`create`], for a buffer of `size` bytes.
pub unsafe fn create_buffer(
    call: &mut Call,
    (context, size): (Ptr, usize),
    out: StatusOut,
    next: impl FnOnce(StatusOut) -> Ptr,
) -> Ptr {
    // SAFETY: see the module.
    unsafe {
        let made = create(call, out, next, memory_object);
        if made.is_null() {
            call.note = guarded(|| refusals::of_buffer(call, context, size));
        }
        made
    }
}

pub unsafe fn command_buffer(call: &Call, count: u32, queues: *const Ptr) -> Option<Object> {
    // SAFETY: see the module.
    let queue = unsafe { queue_of(call, first_of(count, queues)) };
    Some(Object::CommandBuffer(queue.map(|queue| Arc::clone(&queue))))
}

/// `made` is a kernel that the driver has just returned.
pub fn kernel_object(call: &Call, made: Ptr) -> Option<Object> {
    // SAFETY: the kernel is live.
    let name = unsafe { kernels::name_of(call, made) };
    let unnamed = || call.layer.names.of("(unnamed kernel)", CommandKind::Kernel);
    Some(Object::Kernel(name.unwrap_or_else(unnamed)))
}

/// As [`kernel_object`]. The program of the `original` may have been released.
pub fn cloned_kernel(call: &Call, original: Ptr, made: Ptr) -> Option<Object> {
    let known = call.layer.objects.kernel(original as usize);
    known
        .map(|name| Object::Kernel(Arc::clone(&name)))
        .or_else(|| kernel_object(call, made))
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
    let count = match count_out.is_null() && !array.is_null() {
        true => &raw mut own_count,
        false => count_out,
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
    let last = guarded(|| {
        let last = call.layer.objects.release(call.thread, handle as usize);
        // Events that we still hold would delay the program's destructor callbacks.
        match &last {
            Some(Object::Queue(queue)) => call.as_overhead(|| _ = queue.collect(Pass::Thorough)),
            Some(Object::Plain(ObjectKind::Context, _)) => {
                call.as_overhead(|| call.layer.release_finished())
            }
            Some(Object::Memory(..)) => call.layer.maps.forget(handle),
            _ => {}
        }
        last
    });
    let result = pass(call, next);
    guarded(|| match last {
        last if !call.has_succeeded() => {
            (call.layer.objects).unrelease(call.thread, handle as usize, last)
        }
        Some(Object::Queue(queue)) => {
            queue.is_released.store(true, Relaxed);
            queue.collect(Pass::Thorough);
            call.note_slow_work();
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
    let (objects, thread) = (&call.layer.objects, call.thread);
    let release = |&pointer: &Ptr| objects.release(thread, pointer as usize);
    let released: Vec<_> = guarded(|| pointers.iter().map(release).collect());
    let status = next(call);
    if status != CL_SUCCESS {
        let unrelease = |(&pointer, last)| objects.unrelease(thread, pointer as usize, last);
        guarded(|| pointers.iter().zip(released).for_each(unrelease));
    }
    status
}
