//! Command queues.

use super::{Context, Device};
use crate::audit::QueueCounts;
use crate::c_args::In;
use crate::handle::{Body, Handle, Kind, Ref};
use crate::ordering::QueueOrder;
use crate::{ClResult, lock, require, settings};
use opencl_sys::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

const KNOWN_PROPERTIES: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
    | CL_QUEUE_PROFILING_ENABLE
    | CL_QUEUE_ON_DEVICE
    | CL_QUEUE_ON_DEVICE_DEFAULT;

pub struct Queue {
    pub counts: &'static QueueCounts,
    pub(super) context: Ref<Context>,
    pub(super) properties: u64,
    pub(super) order: Arc<Mutex<QueueOrder>>,
    /// In fast mode, the host time from which the next command may start.
    pub(super) free_from: AtomicU64,
    device: Ref<Device>,
    property_list: Vec<u64>,
}

/// Released queues, each kept alive until its commands have ended.
static DRAINING: Mutex<Vec<Ref<Queue>>> = Mutex::new(Vec::new());

impl Body for Queue {
    const KIND: Kind = Kind::Queue;
    const INVALID: i32 = CL_INVALID_COMMAND_QUEUE;

    fn before_lookup() {
        lock(&DRAINING).retain(|queue| {
            !lock(&queue.order)
                .last_commands()
                .all(|command| command.has_ended())
        });
    }
}

pub(super) fn supported_properties() -> u64 {
    let profiling = if settings::REFUSE_PROFILING.is_on() {
        0
    } else {
        CL_QUEUE_PROFILING_ENABLE
    };
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | profiling
}

fn create(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: u64,
    property_list: Vec<u64>,
) -> ClResult<usize> {
    let (context, device) = (context.get()?.clone(), device.get()?.clone());
    require(
        context.device_addresses().contains(&device.address()),
        CL_INVALID_DEVICE,
    )?;
    require(properties & !KNOWN_PROPERTIES == 0, CL_INVALID_VALUE)?;
    require(
        properties & !supported_properties() == 0,
        CL_INVALID_QUEUE_PROPERTIES,
    )?;
    require(!settings::QUEUE_CREATION_FAILS.is_on(), CL_OUT_OF_RESOURCES)?;
    let (counts, order, free_from) = (QueueCounts::register(), Arc::default(), AtomicU64::new(0));
    Ok(Handle::create(Queue {
        counts,
        context,
        properties,
        order,
        free_from,
        device,
        property_list,
    })
    .address())
}

entry_points! {
    fn clCreateCommandQueue(context: Handle<Context>, device: Handle<Device>, properties: u64) -> created {
        create(context, device, properties, Vec::new())
    }

    fn clCreateCommandQueueWithProperties(context: Handle<Context>, device: Handle<Device>, list: In<u64>) -> created {
        let list = list.properties();
        let properties = match list[..] {
            [] | [0] => 0,
            [key, properties, 0] if key == u64::from(CL_QUEUE_PROPERTIES) => properties,
            _ => return Err(CL_INVALID_VALUE),
        };
        create(context, device, properties, list)
    }

    fn clRetainCommandQueue(queue: Handle<Queue>) {
        queue.retain()
    }

    fn clReleaseCommandQueue(handle: Handle<Queue>) {
        let queue = handle.get()?.clone();
        handle.release()?;
        // Every release flushes, says the specification.
        lock(&queue.order).flush();
        if queue.references() == 0 {
            lock(&DRAINING).push(queue);
            Queue::before_lookup();
        }
        Ok(())
    }

    fn clGetCommandQueueInfo(queue: Handle<Queue>, name: u32) -> info(reply) {
        let queue = queue.get()?;
        match name {
            CL_QUEUE_CONTEXT => reply.one(queue.context.address()),
            CL_QUEUE_DEVICE => reply.one(queue.device.address()),
            CL_QUEUE_REFERENCE_COUNT => reply.one(queue.references()),
            CL_QUEUE_PROPERTIES => reply.one(queue.properties),
            CL_QUEUE_PROPERTIES_ARRAY => reply.list(&queue.property_list),
            CL_QUEUE_DEVICE_DEFAULT => reply.one(0usize),
            CL_QUEUE_SIZE => Err(CL_INVALID_COMMAND_QUEUE),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clFlush(queue: Handle<Queue>) {
        let queue = queue.get()?;
        queue.counts.flushes.fetch_add(1, Relaxed);
        if !settings::FAST.is_on() {
            lock(&queue.order).flush();
        }
        Ok(())
    }

    fn clFinish(queue: Handle<Queue>) {
        let queue = queue.get()?;
        queue.counts.waits.fetch_add(1, Relaxed);
        if !settings::FAST.is_on() {
            lock(&queue.order).flush();
            let last: Vec<_> = lock(&queue.order).last_commands().cloned().collect();
            // clFinish does not report the failure of a command.
            last.iter().for_each(|command| _ = command.wait());
            crate::habits::end_batch();
        }
        Ok(())
    }
}
