//! What there is to know of a kernel.
//!
//! Each `unsafe` function here needs its handles to be what the program passed, or the driver returned.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use opencl_sys::{
    CL_KERNEL_FUNCTION_NAME, CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_NUM_ARGS,
    CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, CL_KERNEL_PRIVATE_MEM_SIZE, CL_KERNEL_PROGRAM,
};
use record::{CommandKind, Detail, Kernel, Program, Record, Resources};
use timing::driver::{info, text};

use super::{building, pass};
use crate::arguments::Ptr;
use crate::boundary::guarded;
use crate::call::{Call, Recorded};
use crate::objects::{Object, find};
use crate::programs::Name;
use crate::queues::Queue;

/// Its kernel, its index, and its value's size and address.
type Argument = (Ptr, u32, usize, Ptr);

const SPILL_MEM_SIZE_INTEL: u32 = 0x4109;
const REGISTER_COUNT_INTEL: u32 = 0x425B;

pub unsafe fn name_of(call: &Call, kernel: Ptr) -> Option<Arc<Name>> {
    let (get, names) = (call.below.clGetKernelInfo?, &call.layer.names);
    // SAFETY: the driver checks the handle, and each property is read as its own type.
    unsafe {
        let name = text(get, kernel, CL_KERNEL_FUNCTION_NAME)?;
        let program = info::<usize>(get, kernel, CL_KERNEL_PROGRAM).ok();
        let parameters = || info::<u32>(get, kernel, CL_KERNEL_NUM_ARGS).ok();
        match program.and_then(|program| building::find(call, program as Ptr)) {
            Some(program) => Some(names.of_kernel(&name, &program, parameters)),
            None => Some(names.of(&name, CommandKind::Kernel)),
        }
    }
}

#[inline(always)]
pub unsafe fn set_argument(call: &mut Call, argument: Argument, next: impl FnOnce() -> i32) -> i32 {
    let (sampling, thread, function) = (call.layer.sampling, call.thread, &call.function.about);
    let may_count = sampling.may_count(thread.has_zones.load(Relaxed));
    let example = may_count
        .then(|| thread.sampling.count_argument(function))
        .flatten();
    call.recorded = example.map_or(Recorded::InFull, Recorded::Like);
    let status = pass(call, next);
    if call.has_succeeded() {
        guarded(|| {
            // SAFETY: the driver has accepted the argument.
            unsafe { note_argument(call, argument) };
            if may_count && example.is_none() {
                let call_ns = call.returned.since(call.began);
                thread.sampling.note_argument(function, call_ns);
            }
        });
    } else {
        let name = || call.layer.objects.kernel(argument.0 as usize);
        call.note = guarded(|| Some(name()?.name.text.clone()));
    }
    status
}

/// Notes it if the argument is a memory object.
#[inline]
unsafe fn note_argument(call: &Call, (.., size, value): Argument) -> Option<()> {
    // SAFETY: the value has that size.
    let handle = (size == size_of::<usize>() && !value.is_null())
        .then(|| unsafe { value.cast::<usize>().read_unaligned() })?;
    find!(call.layer.objects, handle, Object::Memory(memory) => {
        // A call with a detail cannot be only counted.
        if !std::mem::replace(&mut memory.is_bound, true) || call.layer.header.has_arguments {
            call.detail.set(Detail::Binds(handle as u64));
        }
    })
}

#[inline]
pub fn is_described(name: &Name, queue: &Queue) -> bool {
    name.described.load(Relaxed) & bit_of(queue) != 0
}

#[inline]
fn bit_of(queue: &Queue) -> u64 {
    1 << (queue.about.device.id % u64::BITS)
}

/// Call it after a launch, when the driver has done any compiling that it had deferred.
#[cold]
pub unsafe fn describe(call: &Call, kernel: Ptr, name: &Name, queue: &Queue) {
    name.described.fetch_or(bit_of(queue), Relaxed);
    let device = queue.device.handle as Ptr;
    let ask = |property, size| {
        let (get, mut value) = (call.below.clGetKernelWorkGroupInfo?, 0_u64);
        let to = (&raw mut value).cast();
        // SAFETY: the queue keeps its device alive, and the value has room.
        let status = unsafe { get(kernel, device, property, size, to, std::ptr::null_mut()) };
        (status == 0).then_some(value)
    };
    let is_intel = queue.device.has_intel_queries;
    let ask_intel = |property, size| is_intel.then(|| ask(property, size))?;
    // SAFETY: the kernel keeps its program alive.
    let log = || unsafe {
        let get = call.below.clGetKernelInfo?;
        let program = info::<usize>(get, kernel, CL_KERNEL_PROGRAM).ok()?;
        building::log_of(call.below, program as Ptr, device)
    };
    let is_verbose = |its: &Program| its.options.contains("-cl-nv-verbose");
    let has_log = name.name.program.as_deref().is_some_and(is_verbose);
    let log = has_log.then(log).flatten();
    let logged = |unit| figure_in_log(log.as_ref()?, &name.name.text, unit);
    let resources = Resources {
        local_bytes: ask(CL_KERNEL_LOCAL_MEM_SIZE, 8),
        private_bytes: ask(CL_KERNEL_PRIVATE_MEM_SIZE, 8),
        registers: ask_intel(REGISTER_COUNT_INTEL, 4).or_else(|| logged(" registers")),
        spill_bytes: ask_intel(SPILL_MEM_SIZE_INTEL, 8).or_else(|| logged(" bytes spill stores")),
    };
    let width = queue
        .device
        .is_gpu
        .then(|| ask(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, 8))
        .flatten();
    let (source, source_line) = (&name.excerpt.0, name.excerpt.1);
    call.thread.emit(&Record::Kernel(&Kernel {
        name: &name.name,
        queue: &queue.about,
        source,
        source_line,
        resources,
        width: width.unwrap_or(0) as u32,
    }));
}

/// The number before `unit` in NVIDIA's lines on that kernel.
fn figure_in_log(log: &str, kernel: &str, unit: &str) -> Option<u64> {
    let mut sections = log.split("Compiling entry function '");
    let own = sections.find_map(|section| section.strip_prefix(kernel)?.strip_prefix('\''))?;
    own.split_once(unit)?.0.rsplit(' ').next()?.parse().ok()
}
