//! SVM and Intel's USM, which are both plain host memory here.

use super::device::MAX_ALLOCATION;
use super::{Context, Device, Kernel, Queue};
use crate::counters::Counter;
use crate::entry::Entry;
use crate::handle::{Handle, Kind};
use crate::storage::{Address, Storage};
use crate::{ClResult, audit, lock, require};
use opencl_sys::*;
use std::collections::BTreeMap;
use std::sync::Mutex;

static ALLOCATIONS: Mutex<BTreeMap<usize, Storage>> = Mutex::new(BTreeMap::new());

fn allocate(context: Handle<Context>, size: usize, alignment: u32) -> ClResult<usize> {
    context.get()?;
    require((1..=MAX_ALLOCATION).contains(&size), CL_INVALID_BUFFER_SIZE)?;
    require(
        alignment.count_ones() <= 1 && alignment as usize <= Storage::ALIGNMENT,
        CL_INVALID_VALUE,
    )?;
    let storage = Storage::new(size)?;
    let address = storage.address.get();
    lock(&ALLOCATIONS).insert(address, storage);
    Counter::Created(Kind::Allocation).add_one();
    Ok(address)
}

fn free(context: Handle<Context>, address: usize) -> ClResult {
    context.get()?;
    if lock(&ALLOCATIONS).remove(&address).is_some() {
        Counter::Releases(Kind::Allocation).add_one();
        Counter::Abandoned(Kind::Allocation).add_one();
    } else if address != 0 {
        audit::fault(format_args!("free of dead allocation {address:#x}"));
        return Err(CL_INVALID_VALUE);
    }
    Ok(())
}

pub extern "C" fn clSVMAlloc(
    context: Handle<Context>,
    _flags: u64,
    size: usize,
    alignment: u32,
) -> usize {
    Entry::clSVMAlloc.count_call();
    allocate(context, size, alignment).unwrap_or(0)
}

pub extern "C" fn clSVMFree(context: Handle<Context>, address: usize) {
    Entry::clSVMFree.count_call();
    _ = free(context, address);
}

entry_points! {
    fn clSetKernelArgSVMPointer(kernel: Handle<Kernel>, _index: u32, _address: usize) {
        kernel.get().map(drop)
    }

    fn clEnqueueSVMMemcpy(queue: Handle<Queue>, blocking: u32, target: Address, source: Address, size: usize) -> command(events) {
        events.transfer(queue, CL_COMMAND_SVM_MEMCPY, blocking, || target.copy_from(source, size))
    }

    fn clEnqueueSVMMemFill(queue: Handle<Queue>, target: Address, pattern: Address, pattern_size: usize, size: usize) -> command(events) {
        events.transfer(queue, CL_COMMAND_SVM_MEMFILL, CL_FALSE, || target.fill(pattern, pattern_size, size))
    }

    fn clEnqueueSVMMap(queue: Handle<Queue>, blocking: u32, _flags: u64, address: usize, _size: usize) -> command(events) {
        events.transfer(queue, CL_COMMAND_SVM_MAP, blocking, || require(address != 0, CL_INVALID_VALUE))
    }

    fn clEnqueueSVMUnmap(queue: Handle<Queue>, address: usize) -> command(events) {
        events.transfer(queue, CL_COMMAND_SVM_UNMAP, CL_FALSE, || require(address != 0, CL_INVALID_VALUE))
    }

    fn clHostMemAllocINTEL(context: Handle<Context>, _properties: usize, size: usize, alignment: u32) -> created {
        allocate(context, size, alignment)
    }

    fn clDeviceMemAllocINTEL(context: Handle<Context>, device: Handle<Device>, _properties: usize, size: usize, alignment: u32) -> created {
        device.get()?;
        allocate(context, size, alignment)
    }

    fn clSharedMemAllocINTEL(context: Handle<Context>, _device: usize, _properties: usize, size: usize, alignment: u32) -> created {
        allocate(context, size, alignment)
    }

    fn clMemFreeINTEL(context: Handle<Context>, address: usize) {
        free(context, address)
    }

    fn clMemBlockingFreeINTEL(context: Handle<Context>, address: usize) {
        free(context, address)
    }

    fn clEnqueueMemcpyINTEL(queue: Handle<Queue>, blocking: u32, target: Address, source: Address, size: usize) -> command(events) {
        events.transfer(queue, CL_COMMAND_MEMCPY_INTEL, blocking, || target.copy_from(source, size))
    }

    fn clEnqueueMemFillINTEL(queue: Handle<Queue>, target: Address, pattern: Address, pattern_size: usize, size: usize) -> command(events) {
        events.transfer(queue, CL_COMMAND_MEMFILL_INTEL, CL_FALSE, || target.fill(pattern, pattern_size, size))
    }
}
