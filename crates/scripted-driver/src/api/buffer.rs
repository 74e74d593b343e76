//! Buffers and their transfers.

use super::device::MAX_ALLOCATION;
use super::{Context, EventList, EventOut, Events, Queue};
use crate::c_args::In;
use crate::handle::{Body, Handle, Kind, Ref};
use crate::storage::{Address, Storage};
use crate::{ClResult, lock, require};
use opencl_sys::*;
use std::sync::Mutex;

type Destructor = extern "C" fn(buffer: usize, data: usize);

enum Backing {
    Own { _storage: Storage },
    Host,
    Part { parent: Ref<Buffer>, offset: usize },
}

pub struct Buffer {
    context: Ref<Context>,
    flags: u64,
    size: usize,
    address: Address,
    backing: Backing,
    /// Each with its two arguments.
    destructors: Mutex<Vec<(Destructor, usize, usize)>>,
}

impl Body for Buffer {
    const KIND: Kind = Kind::Buffer;
    const INVALID: i32 = CL_INVALID_MEM_OBJECT;
}

impl Drop for Buffer {
    fn drop(&mut self) {
        lock(&self.destructors)
            .iter()
            .rev()
            .for_each(|&(destructor, buffer, data)| destructor(buffer, data));
    }
}

impl Buffer {
    fn region(&self, offset: usize, size: usize) -> ClResult<Address> {
        require(
            offset.checked_add(size).is_some_and(|end| end <= self.size),
            CL_INVALID_VALUE,
        )?;
        Ok(self.address.plus(offset))
    }

    fn parent_and_offset(&self) -> (usize, usize) {
        match &self.backing {
            Backing::Part { parent, offset } => (parent.address(), *offset),
            _ => (0, 0),
        }
    }
}

fn create(context: Handle<Context>, flags: u64, size: usize, host: Address) -> ClResult<usize> {
    let context = context.get()?.clone();
    require((1..=MAX_ALLOCATION).contains(&size), CL_INVALID_BUFFER_SIZE)?;
    let needs_host = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    require(needs_host == (host.get() != 0), CL_INVALID_HOST_PTR)?;
    let (address, backing) = if flags & CL_MEM_USE_HOST_PTR != 0 {
        (host, Backing::Host)
    } else {
        let storage = Storage::new(size)?;
        if needs_host {
            storage.address.copy_from(host, size)?;
        }
        (storage.address, Backing::Own { _storage: storage })
    };
    Ok(Handle::create(Buffer {
        context,
        flags,
        size,
        address,
        backing,
        destructors: Mutex::default(),
    })
    .address())
}

entry_points! {
    fn clCreateBuffer(context: Handle<Context>, flags: u64, size: usize, host: Address) -> created {
        create(context, flags, size, host)
    }

    fn clCreateBufferWithProperties(context: Handle<Context>, properties: In<u64>, flags: u64, size: usize, host: Address) -> created {
        require(properties.properties().len() <= 1, CL_INVALID_PROPERTY)?;
        create(context, flags, size, host)
    }

    fn clCreateSubBuffer(parent: Handle<Buffer>, flags: u64, how: u32, region: In<usize>) -> created {
        let parent = parent.get()?.clone();
        require(!matches!(parent.backing, Backing::Part { .. }), CL_INVALID_MEM_OBJECT)?;
        let (CL_BUFFER_CREATE_TYPE_REGION, &[offset, size]) = (how, region.items(2)) else {
            return Err(CL_INVALID_VALUE);
        };
        require(size > 0, CL_INVALID_BUFFER_SIZE)?;
        let (context, address) = (parent.context.clone(), parent.region(offset, size)?);
        let backing = Backing::Part { parent, offset };
        Ok(Handle::create(Buffer { context, flags, size, address, backing, destructors: Mutex::default() }).address())
    }

    fn clRetainMemObject(buffer: Handle<Buffer>) {
        buffer.retain()
    }

    fn clReleaseMemObject(buffer: Handle<Buffer>) {
        buffer.release()
    }

    fn clSetMemObjectDestructorCallback(buffer: Handle<Buffer>, destructor: Option<Destructor>, data: usize) {
        lock(&buffer.get()?.destructors).push((destructor.ok_or(CL_INVALID_VALUE)?, buffer.address(), data));
        Ok(())
    }

    fn clGetMemObjectInfo(buffer: Handle<Buffer>, name: u32) -> info(reply) {
        let buffer = buffer.get()?;
        match name {
            CL_MEM_TYPE => reply.one(CL_MEM_OBJECT_BUFFER),
            CL_MEM_FLAGS => reply.one(buffer.flags),
            CL_MEM_SIZE => reply.one(buffer.size),
            CL_MEM_HOST_PTR => reply.one(if matches!(buffer.backing, Backing::Host) { buffer.address.get() } else { 0 }),
            CL_MEM_REFERENCE_COUNT => reply.one(buffer.references()),
            CL_MEM_CONTEXT => reply.one(buffer.context.address()),
            CL_MEM_ASSOCIATED_MEMOBJECT => reply.one(buffer.parent_and_offset().0),
            CL_MEM_OFFSET => reply.one(buffer.parent_and_offset().1),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clEnqueueReadBuffer(queue: Handle<Queue>, buffer: Handle<Buffer>, blocking: u32, offset: usize, size: usize, host: Address) -> command(events) {
        events.transfer(queue, CL_COMMAND_READ_BUFFER, blocking, || host.copy_from(buffer.get()?.region(offset, size)?, size))
    }

    fn clEnqueueWriteBuffer(queue: Handle<Queue>, buffer: Handle<Buffer>, blocking: u32, offset: usize, size: usize, host: Address) -> command(events) {
        let read = if crate::settings::DEVICE_SOURCES.is_on() { 0 } else { size };
        events.transfer(queue, CL_COMMAND_WRITE_BUFFER, blocking, || buffer.get()?.region(offset, size)?.copy_from(host, read))
    }

    fn clEnqueueCopyBuffer(queue: Handle<Queue>, source: Handle<Buffer>, target: Handle<Buffer>, from: usize, to: usize, size: usize) -> command(events) {
        let copy = || target.get()?.region(to, size)?.copy_from(source.get()?.region(from, size)?, size);
        events.transfer(queue, CL_COMMAND_COPY_BUFFER, CL_FALSE, copy)
    }

    fn clEnqueueFillBuffer(queue: Handle<Queue>, buffer: Handle<Buffer>, pattern: Address, pattern_size: usize, offset: usize, size: usize) -> command(events) {
        let fill = || buffer.get()?.region(offset, size)?.fill(pattern, pattern_size, size);
        events.transfer(queue, CL_COMMAND_FILL_BUFFER, CL_FALSE, fill)
    }

    fn clEnqueueMapBuffer(queue: Handle<Queue>, buffer: Handle<Buffer>, blocking: u32, _flags: u64, offset: usize, size: usize, count: u32, list: EventList, event: EventOut) -> created {
        let mapped = buffer.get()?.region(offset, size)?;
        Events { count, list, event }.transfer(queue, CL_COMMAND_MAP_BUFFER, blocking, || Ok(()))?;
        Ok(mapped.get())
    }

    fn clEnqueueUnmapMemObject(queue: Handle<Queue>, buffer: Handle<Buffer>, mapped: usize) -> command(events) {
        let buffer = buffer.get()?;
        buffer.region(mapped.wrapping_sub(buffer.address.get()), 0)?;
        events.enqueue(queue, CL_COMMAND_UNMAP_MEM_OBJECT)
    }
}
