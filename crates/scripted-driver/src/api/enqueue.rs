//! What every enqueue call does, and the commands that do nothing more: markers and barriers.

use super::Queue;
use super::event::{Event, FAST_DURATION_NS, Work};
use crate::c_args::{In, Out};
use crate::command::{Command, Link};
use crate::handle::{Handle, Ref};
use crate::ordering::Fence;
use crate::script::Script;
use crate::{ClResult, clock, lock, require, settings};
use opencl_sys::*;
use std::sync::atomic::Ordering::Relaxed;

pub type EventList = In<Handle<Event>>;
pub type EventOut = Out<Handle<Event>>;

/// The last three arguments of an enqueue call.
pub struct Events {
    pub count: u32,
    pub list: EventList,
    pub event: EventOut,
}

impl Events {
    /// Enqueues a command that has no effect on memory.
    pub(super) fn enqueue(self, queue: Handle<Queue>, command_type: u32) -> ClResult {
        self.transfer(queue, command_type, CL_FALSE, || Ok(()))
    }

    /// Enqueues a command, whose `effect` takes place at once.
    pub(super) fn transfer(
        self,
        queue: Handle<Queue>,
        command_type: u32,
        blocking: cl_bool,
        effect: impl FnOnce() -> ClResult,
    ) -> ClResult {
        let queue = queue.get()?;
        let wait_list = self.wait_list(&queue)?;
        effect()?;
        queue.counts.commands.fetch_add(1, Relaxed);
        let is_profiled = queue.properties & CL_QUEUE_PROFILING_ENABLE != 0;
        let event_ns = u64::from(!self.event.is_null()) * settings::TIMED_EVENT_NS.load(Relaxed);
        if let (true, ns @ 1..) = (is_profiled, event_ns + settings::PROFILING_NS.load(Relaxed)) {
            clock::wait_until(clock::host_now() + ns);
        }
        let work = if settings::FAST.is_on() {
            complete_at_once(&queue)
        } else {
            schedule(&queue, command_type, &wait_list)
        };
        let event = Event {
            work,
            command_type,
            context: queue.context.address(),
            queue: queue.handle(),
            queue_counts: Some(queue.counts),
            is_profiled,
        };
        if blocking != CL_FALSE {
            queue.counts.waits.fetch_add(1, Relaxed);
            event.flush();
            event.wait()?;
        }
        if !self.event.is_null() {
            self.event.set(Handle::create(event));
        }
        Ok(())
    }

    fn wait_list(&self, queue: &Queue) -> ClResult<Vec<Ref<Event>>> {
        require(
            self.list.is_null() == (self.count == 0),
            CL_INVALID_EVENT_WAIT_LIST,
        )?;
        let check = |event: &Handle<Event>| {
            let event = event.get().map_err(|_| CL_INVALID_EVENT_WAIT_LIST)?;
            require(event.context == queue.context.address(), CL_INVALID_CONTEXT).map(|()| event)
        };
        self.list
            .items(self.count as usize)
            .iter()
            .map(check)
            .collect()
    }
}

fn complete_at_once(queue: &Queue) -> Work {
    let queued = clock::host_now();
    let advance = |free_from: u64| Some(free_from.max(queued) + FAST_DURATION_NS + 1);
    let (Ok(free_from) | Err(free_from)) = queue.free_from.fetch_update(Relaxed, Relaxed, advance);
    Work::Done {
        queued,
        start: free_from.max(queued),
    }
}

fn schedule(queue: &Ref<Queue>, command_type: u32, wait_list: &[Ref<Event>]) -> Work {
    let entered = clock::host_now();
    let script = Script::take_next(queue.address());
    let call_ns = script
        .enqueue_ns
        .unwrap_or(settings::ENQUEUE_NS.load(Relaxed));
    clock::wait_until(
        entered + call_ns.saturating_mul(settings::QUEUED_AT_PERCENT.load(Relaxed)) / 100,
    );

    let command = Command::new(clock::host_now(), script);
    for earlier in wait_list.iter().filter_map(|event| event.command()) {
        command.follow(earlier, Link::WaitList);
    }
    let in_order = queue.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
    let synchronises = matches!(command_type, CL_COMMAND_MARKER | CL_COMMAND_BARRIER);
    let fence = Fence {
        after_earlier: in_order || (synchronises && wait_list.is_empty()),
        before_later: in_order || command_type == CL_COMMAND_BARRIER,
    };
    lock(&queue.order).add(&command, fence);

    clock::wait_until(entered + call_ns);
    Work::Scheduled {
        command,
        order: Some(queue.order.clone()),
        _context: queue.context.clone(),
    }
}

entry_points! {
    fn clEnqueueMarkerWithWaitList(queue: Handle<Queue>) -> command(events) {
        events.enqueue(queue, CL_COMMAND_MARKER)
    }

    fn clEnqueueBarrierWithWaitList(queue: Handle<Queue>) -> command(events) {
        events.enqueue(queue, CL_COMMAND_BARRIER)
    }

    fn clEnqueueMarker(queue: Handle<Queue>, event: EventOut) {
        require(!event.is_null(), CL_INVALID_VALUE)?;
        Events { count: 0, list: In::NULL, event }.enqueue(queue, CL_COMMAND_MARKER)
    }

    fn clEnqueueBarrier(queue: Handle<Queue>) {
        Events { count: 0, list: In::NULL, event: Out::NULL }.enqueue(queue, CL_COMMAND_BARRIER)
    }

    fn clEnqueueWaitForEvents(queue: Handle<Queue>, count: u32, list: EventList) {
        require(count > 0 && !list.is_null(), CL_INVALID_VALUE)?;
        Events { count, list, event: Out::NULL }.enqueue(queue, CL_COMMAND_BARRIER)
    }
}
