//! A queue of our own, whose commands sample the device's clock.
//!
//! A command's QUEUED stamp is read inside its enqueue call, so each bounds the clocks' offset.
//! The program's own commands cannot serve: an event may be older than the zone that is given it.

use std::collections::VecDeque;
use std::ptr::{NonNull, null, null_mut};
use std::time::{Duration, Instant};

use opencl_sys::{CL_MEM_READ_WRITE, CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED};

use record::Fault;
use record::time::{HostTime, MILLISECOND};

use crate::asking::{Asker, EarlyTimes, stamp};
use crate::clock::Sample;
use crate::driver::{Event, Handle, checked};
use crate::loader::{Loader, WaitList};

/// The first command of a burst is slow, and three more are enough to establish a step.
const BURST: usize = 5;
/// Probes may wait behind the program's work. No more are sent while this many do.
const MAX_WAITING: usize = 16 * BURST;
const OVERDUE: i64 = 50 * MILLISECOND;

#[derive(Debug)]
pub struct Probe {
    loader: &'static Loader,
    context: Handle,
    queue: Handle,
    /// Until markers turn out to have no QUEUED stamp, and writes take their place.
    uses_markers: bool,
    /// Null until the first write.
    buffer: Handle,
    /// Each command, between the host times around its enqueue call.
    waiting: VecDeque<(Event, HostTime, HostTime)>,
    pub(crate) last_sent: HostTime,
}

// SAFETY: OpenCL objects may be used from any thread.
unsafe impl Send for Probe {}

impl Probe {
    /// Takes over a reference to `context`, and `queue`.
    ///
    /// # Safety
    /// Both must be of that loader, and the queue a profiling one of that context.
    pub unsafe fn new(loader: &'static Loader, context: Handle, queue: Handle) -> Self {
        Self {
            loader,
            context,
            queue,
            uses_markers: loader.enqueue_marker.is_some(),
            buffer: null_mut(),
            waiting: VecDeque::new(),
            last_sent: HostTime::default(),
        }
    }

    /// Enqueues a burst of commands. It does not wait.
    pub(crate) fn send(&mut self) {
        self.last_sent = os::now();
        if self.waiting.len() >= MAX_WAITING {
            return;
        }
        for _ in 0..BURST {
            let before = os::now();
            if let Some(event) = self.enqueue(None) {
                self.waiting.push_back((event, before, os::now()));
            }
        }
        self.flush();
    }

    /// The samples of the commands that have finished, after waiting up to `patience` for all.
    pub(crate) fn receive(&mut self, asker: &Asker, patience: Duration) -> Vec<Sample> {
        let deadline = Instant::now() + patience;
        let mut samples = Vec::new();
        let mut lacks_stamp = false;
        while let Some((event, earliest, latest)) = self.waiting.front() {
            // A marker may have a QUEUED stamp and no others, and then only its status tells.
            let is_late = Instant::now() >= deadline;
            let asks_status = is_late && (!patience.is_zero() || os::now() - *latest > OVERDUE);
            match asker.ask(event, asks_status) {
                None if is_late => break,
                None => {
                    std::thread::sleep(Duration::from_micros(50));
                    continue;
                }
                Some(Err(Fault::Failed(_) | Fault::StatusRefused(_))) => {}
                Some(_) => match stamp(event, CL_PROFILING_COMMAND_QUEUED) {
                    Some(stamp) => samples.push(Sample {
                        stamp,
                        earliest: *earliest,
                        latest: *latest,
                    }),
                    None => lacks_stamp = true,
                },
            }
            self.waiting.pop_front();
        }
        if lacks_stamp && samples.is_empty() && std::mem::take(&mut self.uses_markers) {
            self.send();
            return self.receive(asker, deadline.saturating_duration_since(Instant::now()));
        }
        samples
    }

    /// Finds out what the driver gives as the times of a command that has not run.
    pub(crate) fn early_times(&mut self) -> EarlyTimes {
        let (Some(create), Some(set)) = (self.loader.create_user_event, self.loader.set_user_event)
        else {
            return EarlyTimes::Unknown;
        };
        // SAFETY: we hold the context, and the new event is ours to release.
        let Some(gate) = (unsafe { self.adopt(create(self.context, null_mut())) }) else {
            return EarlyTimes::Unknown;
        };
        let before = os::now();
        let command = self.enqueue(Some(&gate));
        let after = os::now();
        let has_no_queued = |its| stamp(its, CL_PROFILING_COMMAND_QUEUED).is_none();
        let answer = match &command {
            Some(its) if its.stamp(CL_PROFILING_COMMAND_END).is_err() => EarlyTimes::Refused,
            Some(its) if has_no_queued(its) => EarlyTimes::Stale,
            _ => EarlyTimes::Unknown,
        };
        // SAFETY: `gate` is a live user event whose status has not been set.
        unsafe { set(gate.handle(), 0) };
        self.waiting
            .extend(command.map(|command| (command, before, after)));
        self.flush();
        answer
    }

    /// Lets go of the commands, but not of the queue and the context: at exit, releasing the last
    /// reference to those would run driver code whose static data may be gone.
    pub(crate) fn abandon(mut self) {
        self.waiting = VecDeque::new();
        std::mem::forget(self);
    }

    fn enqueue(&mut self, after: Option<&Event>) -> Option<Event> {
        static PAYLOAD: u32 = 0;
        let after = after.map(Event::handle);
        let (count, list) = after
            .as_ref()
            .map_or((0, null()), |handle| (1, handle as WaitList));
        let (loader, queue, mut event) = (self.loader, self.queue, null_mut());
        // SAFETY: we hold the queue, the context and the buffer, and the payload is static.
        unsafe {
            let status = match loader.enqueue_marker.filter(|_| self.uses_markers) {
                Some(marker) => marker(queue, count, list, &mut event),
                None => {
                    let (from, size) = ((&raw const PAYLOAD).cast(), size_of_val(&PAYLOAD));
                    let (create, write) = (loader.create_buffer, loader.enqueue_write);
                    if self.buffer.is_null() {
                        let flags = CL_MEM_READ_WRITE;
                        self.buffer = create(self.context, flags, size, null_mut(), null_mut());
                    }
                    let buffer = NonNull::new(self.buffer)?.as_ptr();
                    write(queue, buffer, 0, 0, size, from, count, list, &mut event)
                }
            };
            checked(status).ok()?;
            self.adopt(event)
        }
    }

    /// # Safety
    /// `event` must be null, or a new event of our loader.
    unsafe fn adopt(&self, event: Handle) -> Option<Event> {
        // SAFETY: the caller vouches for it.
        Some(unsafe { Event::adopt(&self.loader.driver, NonNull::new(event)?) })
    }

    fn flush(&self) {
        // SAFETY: the queue is ours.
        unsafe { (self.loader.flush)(self.queue) };
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        self.waiting.clear();
        // SAFETY: these are the references that we hold.
        unsafe {
            (self.loader.release_queue)(self.queue);
            if !self.buffer.is_null() {
                (self.loader.release_buffer)(self.buffer);
            }
            (self.loader.release_context)(self.context);
        }
    }
}
