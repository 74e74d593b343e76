//! The command that a call submits.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use record::{Command, CommandKind, Fault, Magnitude, Nesting, Selection, Setup, WorkSize};
use timing::Enqueued;
use timing::driver::Event;

use super::counted::{self, Likeness};
use super::{Call, Wait};
use crate::objects::Held;
use crate::programs::Name;
use crate::queues::{Queue, Tag};
use crate::sampling::{Candidate, OWN_COST_NS};

pub struct Submission {
    pub queue: Held<Queue>,
    pub name: Held<Name>,
    pub magnitude: Magnitude,
    pub setup: Setup,
    pub is_blocking: bool,
    pub selection: Selection,
    pub weight: u32,
    /// Why it cannot be timed, even if it is chosen.
    pub obstacle: Option<Fault>,
    /// These are filled in once the driver has accepted it.
    pub event: Option<Event>,
    pub bytes: u64,
    pub work: WorkSize,
    /// It waits for a user event, which its QUEUED stamp does too.
    pub is_held_back: bool,
}

impl Submission {
    #[inline]
    pub fn wants_event(&self) -> bool {
        self.selection != Selection::LeftOut && self.obstacle.is_none()
    }

    #[inline]
    pub fn is_left_out_launch(&self) -> bool {
        self.selection == Selection::LeftOut && self.name.name.kind == CommandKind::Kernel
    }

    #[inline(always)]
    pub fn candidate(&self) -> Candidate<'_> {
        Candidate {
            name: &self.name.name,
            queue: &self.queue.about,
            magnitude: self.magnitude,
            setup: self.setup,
        }
    }

    #[inline(always)]
    pub(super) fn command(&self, id: u64) -> Command<'_> {
        Command {
            id,
            name: &self.name.name,
            queue: &self.queue.about,
            selection: self.selection,
            magnitude: self.magnitude,
            is_blocking: self.is_blocking,
            setup: Some(self.setup).filter(|_| self.obstacle != Some(Fault::NoProfiling)),
            bytes: self.bytes,
            work: self.work,
        }
    }
}

impl Call {
    #[inline]
    pub fn enqueued(&self, command: &Submission) -> Enqueued {
        match command.is_held_back {
            true => Enqueued::HeldBack(self.began),
            false => Enqueued::during(self.began, self.returned),
        }
    }

    /// Hands the command to its queue, now that the call has its record.
    #[inline(always)]
    pub(super) fn submit(
        &mut self,
        id: u64,
        command: Submission,
        zones: Option<&'static Nesting>,
        arguments: &[u64],
    ) {
        let thread = self.thread;
        let earlier = thread.commands.load(Relaxed);
        thread.commands.store(earlier + 1, Relaxed);
        if command.is_left_out_launch()
            && !command.setup.has_own_event
            && self.layer.sampling.may_count(zones.is_some())
            && let [queue, kernel, ..] = *arguments
        {
            let (function, magnitude) = (self.function.about.id, command.magnitude);
            let likeness = Likeness {
                function,
                queue,
                kernel,
                magnitude,
            };
            let call_ns = self.returned.since(self.began);
            return counted::remember((self.layer, thread), likeness, command, call_ns);
        }
        if command.selection != Selection::LeftOut {
            let tag = Tag {
                id,
                name: Arc::clone(&command.name),
                selection: command.selection,
                magnitude: command.magnitude,
                weight: command.weight,
                zones,
                bytes: command.bytes,
                work: command.work,
                stack: self.stack,
            };
            let (fault, enqueued) = (
                command.obstacle.unwrap_or(Fault::ImpossibleTimes),
                self.enqueued(&command),
            );
            let (event, queue) = (command.event.ok_or(fault), &command.queue);
            let avoidable_ns = OWN_COST_NS * u64::from(event.is_ok());
            thread.meter.add_avoidable(avoidable_ns);
            if queue.submit(event, tag, enqueued, thread.address()) {
                self.note_slow_work();
            }
        }
        if command.is_blocking {
            self.wait = Some(Wait::on(command.queue));
        }
    }
}
