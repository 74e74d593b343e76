//! Events, of commands and of the user.

use super::{Context, EventList, Queue};
use crate::audit::QueueCounts;
use crate::command::{Command, Run};
use crate::handle::{Body, Handle, Kind, Ref};
use crate::ordering::QueueOrder;
use crate::script::{self, Script};
use crate::{ClResult, clock, habits, lock, require, settings};
use opencl_sys::*;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

pub(super) const FAST_DURATION_NS: u64 = 10;

type Callback = (Ref<Event>, extern "C" fn(usize, cl_int, usize), usize);

static CALLBACKS: Mutex<Vec<Callback>> = Mutex::new(Vec::new());

pub(super) enum Work {
    /// Fast mode. It shares nothing with other threads, so it does not keep its context alive.
    Done { queued: u64, start: u64 },
    Scheduled {
        command: Arc<Command>,
        order: Option<Arc<Mutex<QueueOrder>>>,
        _context: Ref<Context>,
    },
}

pub struct Event {
    pub(super) work: Work,
    pub(super) command_type: u32,
    pub(super) context: usize,
    /// Null for a user event. The event does not keep it alive.
    pub(super) queue: Handle<Queue>,
    pub(super) queue_counts: Option<&'static QueueCounts>,
    pub(super) is_profiled: bool,
}

impl Body for Event {
    const KIND: Kind = Kind::Event;
    const INVALID: i32 = CL_INVALID_EVENT;
}

impl Drop for Event {
    fn drop(&mut self) {
        self.command().into_iter().for_each(Command::recycle);
    }
}

impl Event {
    /// QUEUED, START and END on the host clock.
    pub fn true_times(&self) -> [u64; 3] {
        match &self.work {
            &Work::Done { queued, start } => [queued, start, start + FAST_DURATION_NS],
            Work::Scheduled { command, .. } => {
                command.run().map_or([command.queued, 0, 0], |run| {
                    [command.queued, run.start, run.end]
                })
            }
        }
    }

    pub(super) fn command(&self) -> Option<&Command> {
        match &self.work {
            Work::Done { .. } => None,
            Work::Scheduled { command, .. } => Some(command),
        }
    }

    pub(super) fn flush(&self) {
        if let Work::Scheduled {
            order: Some(order), ..
        } = &self.work
        {
            lock(order).flush();
        }
    }

    pub(super) fn wait(&self) -> ClResult {
        self.command().map_or(Ok(()), Command::wait)
    }

    /// What a question does on some drivers besides answering.
    fn be_asked(&self, for_status: bool) {
        let Some(command) = self.command() else {
            return;
        };
        if for_status && settings::STATUS_FLUSHES.is_on() && !command.has_ended() {
            self.queue_counts
                .inspect(|counts| _ = counts.flushes.fetch_add(1, Relaxed));
            self.flush();
        }
        if settings::ASKING_BLOCKS.is_on() && command.status() == CL_RUNNING {
            let _ = command.wait();
        }
        if settings::ASKING_CALLS_BACK.is_on() {
            let is_due =
                |(event, ..): &mut Callback| event.command().is_none_or(Command::has_ended);
            let due: Vec<_> = lock(&CALLBACKS).extract_if(.., is_due).collect();
            due.into_iter()
                .for_each(|(event, callback, data)| callback(event.address(), CL_COMPLETE, data));
        }
    }

    fn status(&self) -> ClResult<cl_int> {
        let Some(command) = self.command() else {
            return Ok(CL_COMPLETE);
        };
        if self.command_type == CL_COMMAND_USER {
            return Ok(command.run().map_or(CL_SUBMITTED, |run| run.status));
        }
        command
            .script
            .status_error
            .map_or_else(|| Ok(command.status()), Err)
    }

    fn stamp(&self, stamp: usize) -> ClResult<u64> {
        require(self.is_profiled, CL_PROFILING_INFO_NOT_AVAILABLE)?;
        let is_amd = || {
            settings::START_UP
                .as_ref()
                .is_some_and(|settings| settings.platform_name.starts_with("AMD"))
        };
        let (stamp, asked) = (stamp.min(script::END), stamp);
        let time = match self.command() {
            Some(command) if stamp == script::QUEUED && !command.has_ended() && is_amd() => {
                clock::device_time(command.queued)
            }
            Some(command) if habits::has_any() && command.stamp(stamp).is_ok() => {
                let truth = std::array::from_fn(|stamp| command.stamp(stamp).unwrap_or(0));
                habits::reported(asked, truth, self.command_type == CL_COMMAND_MARKER)
            }
            Some(command) => command.stamp(stamp)?,
            None => clock::device_time(self.true_times()[stamp.saturating_sub(1)]),
        };
        let is_hidden = stamp == script::QUEUED
            && self.command_type == CL_COMMAND_MARKER
            && settings::MARKER_QUEUED_ZERO.is_on();
        Ok(if is_hidden { 0 } else { time })
    }
}

entry_points! {
    fn clCreateUserEvent(context: Handle<Context>) -> created {
        let _context = context.get()?.clone();
        let command = Command::new(clock::host_now(), Script::default());
        let event = Event {
            work: Work::Scheduled { command, order: None, _context },
            command_type: CL_COMMAND_USER,
            context: context.address(),
            queue: Handle::NULL,
            queue_counts: None,
            is_profiled: false,
        };
        Ok(Handle::create(event).address())
    }

    fn clSetUserEventStatus(event: Handle<Event>, status: cl_int) {
        let event = event.get()?;
        let command = event.command().filter(|_| event.command_type == CL_COMMAND_USER).ok_or(CL_INVALID_EVENT)?;
        require(status <= CL_COMPLETE, CL_INVALID_VALUE)?;
        let now = clock::host_now();
        require(command.settle(Run { start: now, end: now, status }), CL_INVALID_OPERATION)
    }

    fn clSetEventCallback(event: Handle<Event>, _status: cl_int, callback: extern "C" fn(usize, cl_int, usize), data: usize) {
        require(settings::ASKING_CALLS_BACK.is_on(), CL_INVALID_OPERATION)?;
        lock(&CALLBACKS).push((event.get()?.clone(), callback, data));
        Ok(())
    }

    fn clRetainEvent(event: Handle<Event>) {
        if settings::RETAIN_EVENT_FAILS.is_on() {
            return event.get().and(Err(CL_OUT_OF_RESOURCES));
        }
        event.retain()
    }

    fn clReleaseEvent(event: Handle<Event>) {
        event.release()
    }

    fn clWaitForEvents(count: u32, list: EventList) {
        let events = list.items(count as usize).iter().map(|event| event.get()).collect::<ClResult<Vec<_>>>()?;
        require(!events.is_empty(), CL_INVALID_VALUE)?;
        require(events.iter().all(|event| event.context == events[0].context), CL_INVALID_CONTEXT)?;
        let mut queues: Vec<&QueueCounts> = Vec::new();
        for event in &events {
            let is_new = |counts: &&QueueCounts| !queues.iter().any(|seen| std::ptr::eq(*seen, *counts));
            if let Some(counts) = event.queue_counts.filter(is_new) {
                counts.waits.fetch_add(1, Relaxed);
                event.flush();
                queues.push(counts);
            }
        }
        let results: Vec<_> = events.iter().map(|event| event.wait()).collect();
        results.into_iter().collect()
    }

    fn clGetEventInfo(event: Handle<Event>, name: u32) -> info(reply) {
        let event = event.get()?;
        match name {
            CL_EVENT_COMMAND_EXECUTION_STATUS => {
                event.be_asked(true);
                reply.one(event.status()?)
            }
            CL_EVENT_COMMAND_QUEUE => reply.one(event.queue.address()),
            CL_EVENT_CONTEXT => reply.one(event.context),
            CL_EVENT_COMMAND_TYPE => reply.one(event.command_type),
            CL_EVENT_REFERENCE_COUNT => reply.one(event.references()),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clGetEventProfilingInfo(event: Handle<Event>, name: u32) -> info(reply) {
        let event = event.get()?;
        event.be_asked(false);
        reply.one(event.stamp(match name {
            CL_PROFILING_COMMAND_QUEUED => script::QUEUED,
            CL_PROFILING_COMMAND_SUBMIT => script::SUBMIT,
            CL_PROFILING_COMMAND_START => script::START,
            CL_PROFILING_COMMAND_END => script::END,
            CL_PROFILING_COMMAND_COMPLETE => habits::COMPLETE,
            _ => return Err(CL_INVALID_VALUE),
        })?)
    }
}
