//! The short way of a launch that a sampler need only count. It makes no [`Call`](crate::call::Call).

use std::sync::atomic::Ordering::Relaxed;

use opencl_sys::CL_SUCCESS;
use os::termination;
use record::Magnitude;

use crate::arguments::Ptr;
use crate::call::{Function, launch};
use crate::layer::Layer;
use crate::sampling::{Counters, Kind};
use crate::threads::{self, Thread};

#[inline(always)]
pub fn counters_for(
    (layer, thread): (&Layer, &Thread),
    function: &Function,
    queue: Ptr,
    kernel: Ptr,
    magnitude: impl FnOnce() -> Magnitude,
) -> Option<&'static Counters> {
    if !layer.header.is_sampled() || thread.has_zones.load(Relaxed) {
        return None;
    }
    let (queue, name) = (
        layer.objects.queue(queue as usize)?,
        layer.objects.kernel(kernel as usize)?,
    );
    queue.switch.is_of(thread.address())?;
    Counters::for_launch(launch(
        thread,
        function,
        Kind::new(&queue.about, &name.name, magnitude()),
    ))
    .inspect(|_| queue.set_runs_untimed(true))
}

/// Either way it returns the driver's status.
#[inline(always)]
pub fn count(counters: &Counters, driver: impl FnOnce() -> i32) -> Result<i32, i32> {
    let depth = termination::enter_call();
    let status = driver();
    if status == CL_SUCCESS {
        counters.count();
    }
    threads::note_work();
    termination::leave_call(depth);
    if status == CL_SUCCESS {
        Ok(status)
    } else {
        Err(status)
    }
}
