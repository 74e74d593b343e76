//! One call, from before it goes to the driver until it is a record.
//!
//! Every call but a [counted] launch takes the same steps: [`Call::enter`], its hook around [`Call::time`], and [`Call::leave`].

pub mod counted;
mod own_time;
mod submission;
mod wait;

use std::cell::Cell;
use std::ffi::CStr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use os::unwind::Registers;
use os::{now, termination};
use record::time::HostTime;
use record::{Calling, Detail, Poll, Record};

use crate::arguments::{Below, Outcome};
use crate::boundary::guarded;
use crate::layer::Layer;
use crate::programs::Name;
use crate::sampling::Example;
use crate::threads::{self, Thread};
use own_time::OwnTime;
pub use submission::Submission;
pub use wait::Wait;

/// An OpenCL function.
pub struct Function {
    pub about: record::Function,
    /// The name of a command that is called after it.
    pub command: OnceLock<Arc<Name>>,
}

/// What a call becomes.
#[derive(Clone, Copy)]
pub enum Recorded {
    InFull,
    /// It reads no clock, and is only counted, unless there turns out to be more to say of it.
    Like(Example),
    /// It is our library's.
    Never,
}

pub struct Call {
    pub layer: &'static Layer,
    pub below: Below,
    pub thread: &'static Thread,
    pub function: &'static Function,
    depth: u32,
    pub recorded: Recorded,
    pub stack: u32,
    has_sound_stack: bool,
    pub is_poll: bool,
    /// Just before and just after the driver's function ran.
    pub began: HostTime,
    pub returned: HostTime,
    own_time: OwnTime,
    // What its hook has found out.
    pub outcome: Outcome,
    pub submission: Option<Submission>,
    pub wait: Option<Wait>,
    pub poll: Option<Poll>,
    /// Why it failed.
    pub note: Option<String>,
    /// What it has uploaded with no command.
    pub bytes: Cell<u64>,
    pub is_building: bool,
    pub detail: Cell<Detail>,
}

impl Call {
    /// It must be [left](Call::leave).
    #[inline(always)]
    pub fn enter(
        (layer, thread): (&'static Layer, &'static Thread),
        function: &'static Function,
        below: Below,
    ) -> Self {
        Self {
            layer,
            below,
            thread,
            function,
            depth: termination::enter_call(),
            recorded: Recorded::InFull,
            stack: 0,
            has_sound_stack: false,
            is_poll: false,
            began: HostTime::default(),
            returned: HostTime::default(),
            own_time: OwnTime::begin(thread),
            outcome: Outcome::default(),
            submission: None,
            wait: None,
            poll: None,
            note: None,
            bytes: Cell::new(0),
            is_building: false,
            detail: Cell::new(Detail::None),
        }
    }

    #[inline(always)]
    pub fn find_stack(&mut self) {
        if self.layer.stacks.is_some() && self.function.about.has_stack() {
            self.walk_stack();
        }
    }

    #[cold]
    fn find_stack_of_failure(&mut self) {
        if !self.function.about.has_stack() && !self.function.about.action.is_query() {
            self.walk_stack();
        }
    }

    #[inline(always)]
    fn walk_stack(&mut self) {
        if let Some(stacks) = &self.layer.stacks {
            let from = Registers::here();
            (self.stack, self.has_sound_stack) = self.as_overhead(|| {
                let found = stacks.find(from);
                if let Some(stack) = &found.new {
                    self.thread.emit(&Record::RawStack(stack));
                    // A plugin's file may not stay as it is for long.
                    found
                        .has_new_module
                        .then(|| self.layer.sender.wake_reader());
                }
                (found.id, found.is_sound)
            });
        }
    }

    /// Runs the driver's function. A second attempt takes the place of the first.
    #[inline(always)]
    pub fn time<R>(&mut self, driver: impl FnOnce() -> R) -> R {
        let is_in_full = matches!(self.recorded, Recorded::InFull);
        if is_in_full && self.layer.has_viewer() && self.began == HostTime::default() {
            guarded(|| self.announce());
        }
        let reads_clock = is_in_full || self.own_time.is_measured();
        if reads_clock {
            self.began = now();
            if self.thread.usage.is_due(self.began) {
                guarded(|| self.note_usage());
                self.began = now();
            }
        }
        if self.depth == 0 {
            let function = &self.function.about;
            self.thread.slot.enter(function, self.began, self.stack);
        }
        let result = driver();
        if reads_clock {
            self.returned = now();
        }
        result
    }

    #[cold]
    fn note_usage(&self) {
        let usage = self
            .thread
            .usage
            .read(self.layer.header.selection().is_none());
        usage.inspect(|&usage| self.thread.emit(&Record::Usage(usage)));
    }

    /// Tracy stamps a zone as it begins.
    fn announce(&self) {
        // The CPU zone of a launch that is left out would cost more than sampling has left.
        let command = self.submission.as_ref();
        if self.layer.sampling.is_on() && command.is_some_and(Submission::is_left_out_launch) {
            return;
        }
        let timed = command.filter(|command| command.wants_event());
        self.thread.emit(&Record::Calling(&Calling {
            function: &self.function.about,
            depth: self.depth,
            is_poll: self.is_poll,
            command: timed.map(|command| (&command.name.name, &command.queue.about)),
            shows_stack: self.has_sound_stack,
        }));
    }

    #[inline]
    pub fn has_succeeded(&self) -> bool {
        self.outcome.status == 0
    }

    /// `text` is the argument that is a string.
    #[inline(always)]
    pub fn leave(&mut self, arguments: &[u64], text: Option<&CStr>) {
        // A callback may have forked, and the child has no channel.
        if !os::is_forked() {
            if !self.has_succeeded() {
                self.find_stack_of_failure();
            }
            guarded(|| self.end(arguments, text));
        }
        termination::leave_call(self.depth);
    }

    fn end(&mut self, arguments: &[u64], text: Option<&CStr>) {
        match self.recorded {
            Recorded::Like(example)
                if self.has_succeeded() && self.detail.get() == Detail::None =>
            {
                if !self.thread.slot.count(example.id) {
                    let counted = example.counted(&self.function.about, None);
                    self.thread.emit(&Record::Counted(&counted));
                }
            }
            Recorded::Like(example) => {
                self.returned = now();
                self.began = self.returned - example.duration_ns as i64;
                self.record(arguments, text);
            }
            Recorded::InFull => self.record(arguments, text),
            Recorded::Never => {}
        }
        if self.depth == 0 {
            self.thread.slot.leave();
        }
        let wait = self.wait.take();
        let has_waited = wait.map(|wait| self.collect_after(wait)).is_some();
        if self.thread.usage.is_due(self.returned) {
            self.note_usage();
        }
        self.end_own_time(has_waited);
        threads::note_work();
    }

    #[inline(always)]
    fn record(&mut self, arguments: &[u64], text: Option<&CStr>) {
        let (layer, thread) = (self.layer, self.thread);
        if self.poll.is_none() {
            thread.awaited.store(0, Relaxed);
        }
        let command = (self.submission.as_ref())
            .map(|submission| submission.command(layer.threads.new_id(thread)));
        let queue = command.map(|command| command.queue.number);
        let zones = thread.zones(queue).map(|zones| &**zones);
        let text = text.map(CStr::to_string_lossy).unwrap_or_default();
        let mut call = record::Call {
            function: &self.function.about,
            depth: self.depth,
            began: self.began,
            returned: self.returned,
            status: self.outcome.status,
            made: self.outcome.made,
            arguments,
            text: &text,
            note: self.note.as_deref().unwrap_or_default(),
            command,
            bytes: self.bytes.get(),
            is_building: self.is_building,
            poll: self.poll,
            zones,
            stack: self.stack,
            detail: self.detail.get(),
        };
        if let Some(hashing) = &layer.hashing
            && let Some(moved) = hashing.moved_by(&call)
        {
            thread.emit(&Record::Returned(&call));
            // SAFETY: the call has not returned to the program.
            call.detail = unsafe { moved.hash() }.unwrap_or(call.detail);
            self.note_slow_work();
        }
        thread.emit(&Record::Call(&call));
        let id = command.map(|command| command.id);
        if let (Some(id), Some(submission)) = (id, self.submission.take()) {
            self.submit(id, submission, zones, arguments);
        }
    }
}
