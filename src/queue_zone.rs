//! A zone that covers all that a queue is given meanwhile, found out from markers on that queue.
//!
//! A marker with no wait list ends after all earlier commands, and holds back no later one. On an
//! out-of-order queue a later one may start before it, so there the zone starts when it is opened.

use std::ptr::{NonNull, null, null_mut};
use std::sync::atomic::Ordering::Relaxed;

use live::Cause;
use opencl_sys::{
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_PROPERTIES,
};
use record::text::StatusName;
use timing::driver::{Event, Handle, checked, info};

use crate::context::{Context, OpenZone};
use crate::query_ring::Covers;

/// Makes `zone` cover the queue. Its last step enqueues the closing marker.
///
/// # Safety
/// `queue` must be null or live.
pub unsafe fn cover(context: &Context, zone: &OpenZone, queue: Handle) {
    let (loader, Some(zone)) = (zone.loader, zone.in_engine) else {
        return;
    };
    let Some(enqueue_marker) = loader.enqueue_marker else {
        let detail = ": a queue zone needs its context to be made for OpenCL 1.2 or later";
        return zone.give_up(Cause::BadTimes, detail);
    };
    let refused = |status| zone.give_up(Cause::BadQueue, format_args!(": {}", StatusName(status)));
    // SAFETY: the caller vouches for the queue, the loader refuses null, and the properties are a `u64`.
    let properties = match unsafe { info::<u64>(loader.get_queue_info, queue, CL_QUEUE_PROPERTIES) }
    {
        Ok(properties) => properties,
        Err(status) => return refused(status),
    };
    if properties & CL_QUEUE_PROFILING_ENABLE == 0 {
        return zone.give_up(Cause::NoProfiling, "");
    }
    // SAFETY: the driver has accepted the queue.
    if let Err(status) = checked(unsafe { (loader.retain_queue)(queue) }) {
        return refused(status);
    }
    let mut flushes = false;
    context.with(|gpu| {
        gpu.has_markers.store(true, Relaxed);
        flushes = !gpu.device.habits().flush_blocks;
    });

    // The last step may run on another thread.
    let queue = queue as usize;
    let mark = move |covers, since| {
        let mut event = null_mut();
        // SAFETY: we hold a reference to the queue.
        let status = unsafe { enqueue_marker(queue as Handle, 0, null(), &mut event) };
        let Some(event) = NonNull::new(event) else {
            let detail = format!(": clEnqueueMarkerWithWaitList gave {}", StatusName(status));
            return zone.give_up(Cause::BadTimes, detail);
        };
        // SAFETY: the new event is ours.
        let event = unsafe { Event::adopt(&loader.driver, event) };
        zone.add(Ok(event), covers, Some(since));
    };
    let is_in_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
    let began = os::now();
    if is_in_order {
        mark(Covers::End, began);
    }
    zone.set_last_step(Box::new(move |is_exiting| {
        if is_exiting {
            return zone.give_up(Cause::Unfinished, ": a queue zone must end before exit()");
        }
        match is_in_order {
            true => mark(Covers::End, os::now()),
            false => mark(Covers::UntilEnd, began),
        }
        // SAFETY: we hold a reference. The program may never flush the queue again.
        unsafe {
            if flushes {
                (loader.flush)(queue as Handle);
            }
            (loader.release_queue)(queue as Handle);
        }
    }));
}
