//! Calls that wait for commands, or ask whether they are over.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use opencl_sys::{CL_EVENT_COMMAND_EXECUTION_STATUS, CL_SUCCESS};
use record::{Detail, Poll};
use timing::Collector;

use super::{hiding, pass};
use crate::arguments::{Ptr, Query, items};
use crate::boundary::guarded;
use crate::call::{Call, Wait};
use crate::objects::Held;

#[inline]
pub fn finish(call: &mut Call, queue: Ptr, next: impl FnOnce() -> i32) -> i32 {
    let (layer, mut known, mut worked_until) = (call.layer, None, None);
    let status = pass(call, || {
        // Inside the call's time, since the program would be waiting meanwhile.
        guarded(|| {
            known = layer.objects.queue(queue as usize);
            let has_worked = known.as_ref().is_some_and(|queue| queue.collect_deferred());
            worked_until = has_worked.then(os::now);
        });
        next()
    });
    worked_until.inspect(|&until| call.note_work_in_wait(until));
    call.wait = known.map(|queue| Wait {
        is_finished: status == CL_SUCCESS,
        ..Wait::on(queue)
    });
    status
}

pub unsafe fn wait_for_events(
    call: &mut Call,
    count: u32,
    events: *const Ptr,
    next: impl FnOnce() -> i32,
) -> i32 {
    let status = pass(call, next);
    if status == CL_SUCCESS {
        call.wait = guarded(|| {
            // SAFETY: the driver has accepted the list.
            unsafe { call.note_waits((count, events)) };
            // SAFETY: as above.
            let events = unsafe { items(events, count as usize) };
            let queue_of = |&event: &Ptr| call.layer.objects.queue_of(event as usize);
            let mut queues = events.iter().filter_map(queue_of);
            let mut wait = Wait::on(Held::Other(queues.next()?));
            for queue in queues {
                if !wait.queues().any(|known| Arc::ptr_eq(known, &queue)) {
                    wait.further_queues.push(queue);
                }
            }
            Some(wait)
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
        call.detail.set(if is_over {
            Detail::IsOver
        } else {
            Detail::None
        });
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
            let objects = &call.layer.objects;
            call.wait = guarded(|| Some(Wait::on(Held::Other(objects.queue_of(event)?))));
            (Poll::Last, 0)
        }
        // A lone look at a finished event must not stretch to the next call, which may be far off.
        true if awaited == 0 => (Poll::Last, 1),
        true => (Poll::MoreMayFollow, awaited),
    };
    call.poll = Some(poll);
    call.thread.awaited.store(awaited, Relaxed);
}
