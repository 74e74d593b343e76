//! One host call, from before it goes to the driver until every output has it.

use std::fmt::{Arguments, Write as _};
use std::io::Write as _;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tracy_opencl::__layer::{Engine, HostTime, StatusName, lock, now};
use tracy_opencl_outputs::timeline::Slice;
use tracy_opencl_outputs::{Sink, escape, say};

use crate::arguments::Outcome;
use crate::enqueue::Enqueued;
use crate::entry::Below;
use crate::layer::Layer;
use crate::live::CpuZone;
use crate::names::Function;
use crate::polls::{self, Poll};
use crate::recent::QueueRef;
use crate::threads::{State, Thread};
use crate::{ending, signals};

pub struct Call {
    pub layer: &'static Layer,
    pub below: Below,
    pub thread: &'static Thread,
    pub function: &'static Function,
    pub zone: Option<CpuZone>,
    /// Just before and just after the driver's function ran.
    pub began: HostTime,
    pub returned: HostTime,
    /// It is counted by the sampler, unless it fails.
    pub is_unclocked: bool,
    pub outcome: Outcome,
    pub enqueued: Option<Enqueued>,
    pub poll: Option<Poll>,
    /// More to say of it, such as a failed build's log.
    pub note: Option<String>,
    /// The program has just waited for this queue, so now is the cheap time to collect it.
    pub waited_for: Option<QueueRef>,
}

impl Call {
    /// The layer and the calling thread, or `None` if the call is to pass through untouched.
    #[inline]
    pub fn admit(function: &Function) -> Option<(&'static Layer, &'static Thread)> {
        let Some(layer) = Layer::get() else {
            tell_if_forked(function);
            return None;
        };
        let thread = Thread::current();
        if thread.depth() == 0 {
            signals::stop_here_if_signalled();
        }
        thread.set_depth(thread.depth() + 1);
        Some((layer, thread))
    }

    #[inline(always)]
    pub fn new(
        (layer, thread): (&'static Layer, &'static Thread),
        function: &'static Function,
        below: Below,
    ) -> Self {
        Self {
            layer,
            below,
            thread,
            function,
            zone: None,
            began: HostTime::default(),
            returned: HostTime::default(),
            is_unclocked: false,
            outcome: Outcome::default(),
            enqueued: None,
            poll: None,
            note: None,
            waited_for: None,
        }
    }

    #[inline]
    pub fn begin(&mut self, is_poll: bool) {
        if self.thread.has_polls() {
            self.zone = polls::interrupt(self.layer, self.thread, is_poll);
        }
        if let (Some(live), None) = (&self.layer.live, &self.zone) {
            self.zone = live.begin_zone(self.function.number_and_location().1);
        }
    }

    /// Whether the program is sampled, and nothing but the summary would show this call.
    #[inline]
    pub fn may_go_unclocked(&self) -> bool {
        let Layer {
            settings,
            log,
            timeline,
            ..
        } = self.layer;
        settings.sample.get() > 1 && self.zone.is_none() && log.is_none() && timeline.is_none()
    }

    #[inline]
    pub fn is_logged(&self) -> bool {
        self.layer.log.as_ref().is_some_and(Sink::is_open) && self.layer.is_writing(self.began)
    }

    /// Runs the driver's function.
    #[inline(always)]
    pub fn time<R>(&mut self, driver: impl FnOnce() -> R) -> R {
        if self.is_unclocked {
            return driver();
        }
        self.began = now();
        let result = driver();
        self.returned = now();
        result
    }

    #[inline]
    pub fn has_succeeded(&self) -> bool {
        self.outcome.status == 0
    }

    /// `arguments` are there if the call is logged. Each follows a separator.
    pub fn end(&mut self, arguments: Option<Arguments<'_>>) {
        let layer = self.layer;
        if self.thread.has_polls() && self.poll.is_none() {
            // A callback has polled inside this call.
            polls::end_run(layer, self.thread);
        }
        let is_writing = layer.is_writing(self.began);
        let duration_ns = (self.returned - self.began).max(0) as u64;
        let mut guard = lock(&self.thread.state);
        let state = &mut *guard;
        state.tallies.count_call(
            self.function.number_and_location().0,
            duration_ns,
            self.outcome.status,
        );
        if let Some(enqueued) = &self.enqueued {
            enqueued.count(self, state, duration_ns);
            state.commands += 1;
        }
        if is_writing || self.zone.is_some() {
            self.describe(&mut state.text);
        }
        if let (Some(arguments), Some(log)) = (arguments, &layer.log) {
            self.write_log(log, state, duration_ns, arguments);
        }
        match self.poll.filter(|_| self.has_succeeded()) {
            Some(poll) => polls::add(self, state, poll, is_writing),
            None => {
                if self.thread.has_polls() {
                    polls::end_before_failure(self, state);
                }
                if is_writing {
                    self.write_timeline(state, duration_ns);
                }
                self.end_zone(state);
            }
        }
        let commands = state.commands;
        drop(guard);
        if let Some(queue) = self.waited_for.take() {
            queue.context.collect();
            ending::after_wait(layer, commands);
        }
    }

    /// It always runs, whatever became of [`Call::end`].
    #[inline]
    pub fn leave(&self) {
        let thread = self.thread;
        thread.set_depth(thread.depth() - 1);
        if thread.depth() == 0 {
            signals::stop_here_if_signalled();
        }
    }

    #[inline]
    fn describe(&self, text: &mut String) {
        text.clear();
        if let Some(enqueued) = &self.enqueued {
            enqueued.describe(text);
        }
        if let Some(note) = &self.note {
            text.push_str(note);
        }
    }

    #[inline]
    fn end_zone(&mut self, state: &mut State) {
        let Some(zone) = self.zone.take() else {
            return;
        };
        if !self.has_succeeded() {
            let detail = std::mem::take(&mut state.text);
            let _ = write!(state.text, "{}\n{detail}", StatusName(self.outcome.status));
        }
        zone.end(
            state.text.trim_end_matches('\n'),
            None,
            !self.has_succeeded(),
        );
    }

    /// Each line is written at once, so that the log of a crash ends with the last call that returned.
    #[cold]
    fn write_log(&self, log: &Sink, state: &mut State, duration_ns: u64, arguments: Arguments<'_>) {
        let line = &mut state.line;
        let _ = write!(
            line,
            "{:.6} thread {} {:.3} us {}(",
            self.layer.elapsed(self.began) as f64 / 1e9,
            state.id,
            duration_ns as f64 / 1e3,
            self.function.name,
        );
        let first = line.len();
        let _ = line.write_fmt(arguments);
        line.drain(first..line.len().min(first + ", ".len()));
        let _ = write!(line, ") = {}", self.outcome);
        if !state.text.is_empty() {
            let _ = write!(line, " [{}]", escape(&state.text));
        }
        line.push(b'\n');
        log.flush(line);
    }

    fn write_timeline(&self, state: &mut State, duration_ns: u64) {
        let error = (!self.has_succeeded()).then(|| StatusName(self.outcome.status).to_string());
        let text = std::mem::take(&mut state.text);
        let slice = Slice {
            name: self.function.name,
            start_ns: self.layer.elapsed(self.began),
            duration_ns,
            detail: Some(text.as_str()).filter(|text| !text.is_empty()),
            error: error.as_deref(),
            arrow: self.enqueued.as_ref().and_then(|enqueued| enqueued.arrow),
        };
        write_host_slice(self.layer, state, &slice);
        state.text = text;
    }
}

/// A forked child has none of our threads. Say so once, if it does work that we would have traced.
#[cold]
fn tell_if_forked(function: &Function) {
    static TOLD: AtomicU32 = AtomicU32::new(0);
    if Engine::is_forked() && function.name.starts_with("clEnqueue") {
        let pid = std::process::id();
        if TOLD.swap(pid, Relaxed) != pid {
            say(format_args!(
                "process {pid} is not traced: it was forked after its parent's first OpenCL call"
            ));
        }
    }
}

pub fn write_host_slice(layer: &Layer, state: &mut State, slice: &Slice<'_>) {
    let Some(timeline) = layer
        .timeline
        .as_ref()
        .filter(|timeline| timeline.is_open())
    else {
        return;
    };
    if !std::mem::replace(&mut state.is_named_in_timeline, true) {
        let name = std::fs::read(format!("/proc/self/task/{}/comm", state.id)).unwrap_or_default();
        timeline.name_thread(
            &mut state.timeline,
            state.id,
            String::from_utf8_lossy(&name).trim_end(),
        );
    }
    timeline.host_slice(&mut state.timeline, state.id, slice);
    state.flush_timeline_if_full(layer);
}
