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
use record::time::HostTime;
use timing::Loader;
use timing::driver::{Event, Handle, checked, info};

use crate::context::{Context, OpenZone};
use crate::query_ring::{Covers, Zone};

/// A reference to the queue of an open zone.
#[derive(Clone, Copy)]
pub struct Markers {
    queue: usize,
    began: HostTime,
    is_in_order: bool,
    flushes: bool,
}

impl Markers {
    /// `None` where no marker is needed, or none can be had. Otherwise the zone's last step ends them.
    ///
    /// # Safety
    /// `queue` must be null or live.
    pub unsafe fn begin(context: &Context, zone: &OpenZone, queue: Handle) -> Option<()> {
        let (calls, in_engine) = (&zone.loader.calls, zone.in_engine?);
        if calls.enqueue_marker.is_none() {
            in_engine.give_up(
                Cause::BadTimes,
                ": a queue zone needs its context to be made for OpenCL 1.2 or later",
            );
            return None;
        }
        let refused =
            |status| in_engine.give_up(Cause::BadQueue, format_args!(": {}", StatusName(status)));
        // SAFETY: the caller vouches for the queue, the loader refuses null, and the properties are a `u64`.
        let properties = unsafe { info::<u64>(calls.get_queue_info, queue, CL_QUEUE_PROPERTIES) };
        let properties = properties.map_err(refused).ok()?;
        if properties & CL_QUEUE_PROFILING_ENABLE == 0 {
            in_engine.give_up(Cause::NoProfiling, "");
            return None;
        }
        // SAFETY: the driver has accepted the queue.
        checked(unsafe { (calls.retain_queue)(queue) })
            .map_err(refused)
            .ok()?;
        let mut flushes = false;
        context.with(|gpu| {
            gpu.has_markers.store(true, Relaxed);
            flushes = !gpu.device.habits().flush_blocks;
        });
        let is_in_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        let markers = Self {
            queue: queue as usize,
            began: os::now(),
            is_in_order,
            flushes,
        };
        if is_in_order {
            markers.enqueue(zone.loader, in_engine, Covers::End);
        }
        let loader = zone.loader;
        in_engine.set_last_step(Box::new(move |is_exiting| match is_exiting {
            true => in_engine.give_up(Cause::Unfinished, ": a queue zone must end before exit()"),
            false => markers.end(loader, in_engine),
        }));
        Some(())
    }

    fn end(self, loader: &'static Loader, zone: Zone) {
        let covers = if self.is_in_order {
            Covers::End
        } else {
            Covers::UntilEnd
        };
        self.enqueue(loader, zone, covers);
        // SAFETY: we hold a reference. The program may never flush the queue again.
        unsafe {
            if self.flushes {
                (loader.calls.flush)(self.queue as Handle);
            }
            (loader.calls.release_queue)(self.queue as Handle);
        }
    }

    fn enqueue(self, loader: &'static Loader, zone: Zone, covers: Covers) {
        let Some(enqueue) = loader.calls.enqueue_marker else {
            return;
        };
        let since = if covers == Covers::End {
            os::now()
        } else {
            self.began
        };
        let mut event = null_mut();
        // SAFETY: we hold a reference to the queue, and the new event is ours.
        let (status, event) = unsafe {
            let status = enqueue(self.queue as Handle, 0, null(), &mut event);
            (
                status,
                NonNull::new(event).map(|event| Event::adopt(&loader.driver, event)),
            )
        };
        match event {
            Some(event) => zone.add(Ok(event), covers, Some(since)),
            None => zone.give_up(
                Cause::BadTimes,
                format_args!(": clEnqueueMarkerWithWaitList gave {}", StatusName(status)),
            ),
        }
    }
}
