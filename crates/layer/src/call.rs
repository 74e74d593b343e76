//! One call, from before it goes to the driver until it is a record.

use std::cell::Cell;
use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use live::view::View;
use os::locks::guarded;
use os::{now, termination};
use record::time::HostTime;
use record::{
    Calling, Command, Detail, Fault, Magnitude, Nesting, Poll, Record, Role, Selection, Tracing,
    WorkSize,
};
use stacks::Stacks;
use timing::driver::Event;
use timing::{Collector, Enqueued, Pass};

use crate::arguments::{Below, Outcome, Ptr};
use crate::layer::Layer;
use crate::names::Name;
use crate::objects::QueueRef;
use crate::prices::{FEARED_PRICE_NS, OWN_PRICE_NS, Way};
use crate::queues::Tag;
use crate::sampling::{Example, Kind, Launch};
use crate::tariff::Standing;
use crate::threads::{self, State, Thread};
use crate::uploads;

/// Less time than this in our own code is not worth a record.
const NOTICEABLE_NS: u64 = 5_000;
/// A wait that is shorter has found its queue idle.
const IDLE_WAIT_NS: u64 = 3_000;

/// An OpenCL function.
pub struct Function {
    pub about: record::Function,
    /// The name of a command that is called after it.
    pub command: OnceLock<&'static Name>,
}

/// The command that a call is to submit.
pub struct Submission {
    pub queue: QueueRef,
    pub name: &'static Name,
    pub selection: Selection,
    pub magnitude: Magnitude,
    pub weight: u32,
    pub way: Way,
    pub is_blocking: bool,
    /// Why it cannot be timed, though it was chosen.
    pub obstacle: Option<Fault>,
    /// These are filled in once the driver has accepted it.
    pub event: Option<Event>,
    pub bytes: u64,
    pub work: WorkSize,
}

impl Submission {
    #[inline]
    pub fn wants_event(&self) -> bool {
        self.selection != Selection::LeftOut && self.obstacle.is_none()
    }
}

#[inline]
pub fn launch(thread: &Thread, function: &Function, kind: Kind) -> Launch {
    (thread.address(), function.about.id, kind)
}

pub struct Call {
    pub layer: &'static Layer,
    pub below: Below,
    pub thread: &'static Thread,
    pub function: &'static Function,
    depth: u32,
    pub is_poll: bool,
    /// Just before and just after the driver's function ran.
    pub began: HostTime,
    pub returned: HostTime,
    /// It makes no record unless it fails: a sampler counts it, or it is our library's.
    pub is_only_counted: bool,
    pub outcome: Outcome,
    pub submission: Option<Submission>,
    pub poll: Option<Poll>,
    /// More to say of it, such as a failed build's log.
    pub note: Option<String>,
    /// The program has just waited for this queue, so now is the cheap time to collect it.
    pub waited_for: Option<QueueRef>,
    /// It has waited for all of that queue's commands.
    pub has_finished_queue: bool,
    has_waited: bool,
    /// What it has uploaded with no command.
    pub bytes: Cell<u64>,
    pub is_building: bool,
    pub stack: u32,
    pub detail: Cell<Detail>,
    /// We may have taken noticeable time since it returned.
    pub has_own_work: Cell<bool>,
    /// When it came to us, if our time in it is measured, and how much of that has a record of its own.
    entered: Option<HostTime>,
    owned_up_ns: Cell<u64>,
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
            is_poll: false,
            began: HostTime::default(),
            returned: HostTime::default(),
            is_only_counted: false,
            outcome: Outcome::default(),
            submission: None,
            poll: None,
            note: None,
            waited_for: None,
            has_finished_queue: false,
            has_waited: false,
            bytes: Cell::new(0),
            is_building: false,
            stack: 0,
            detail: Cell::new(Detail::None),
            has_own_work: Cell::new(false),
            entered: thread.meter.is_due().then(now),
            owned_up_ns: Cell::new(0),
        }
    }

    #[inline(always)]
    pub fn find_stack(&mut self) {
        if let Some(stacks) = self
            .layer
            .stacks
            .as_ref()
            .filter(|_| self.function.about.role.has_stack())
        {
            self.stack = guarded(|| self.unwind(stacks));
        }
    }

    fn unwind(&self, stacks: &Stacks) -> u32 {
        let (began, stack) = (now(), stacks.here());
        self.own_up(began);
        stack
    }

    /// The time since `began` was ours, and must not be taken for the program's.
    #[inline]
    pub fn own_up(&self, began: HostTime) {
        self.own_up_until(began, now());
    }

    /// We have worked inside the call's time until then. That was no wait if the driver then had nothing to wait for.
    #[inline]
    pub fn own_up_unless_hidden(&mut self, until: HostTime) {
        let (ours_ns, drivers_ns) = (until.since(self.began), self.returned.since(until));
        if ours_ns >= NOTICEABLE_NS && drivers_ns < IDLE_WAIT_NS {
            self.own_up_until(self.began, until);
            self.began = until;
        }
    }

    #[inline]
    fn own_up_until(&self, began: HostTime, ended: HostTime) {
        if ended.since(began) >= NOTICEABLE_NS {
            self.owned_up_ns
                .set(self.owned_up_ns.get() + ended.since(began));
            self.layer
                .budget
                .as_ref()
                .inspect(|budget| budget.spend(ended.since(began)));
            let zones = self.thread.zones(None).map(|zones| &**zones);
            self.thread.emit(&Record::Tracing(&Tracing {
                began,
                ended,
                zones,
            }));
        }
    }

    /// Whether the program is sampled, and no output needs this call.
    #[inline]
    pub fn may_be_only_counted(&self) -> bool {
        self.layer.header.is_sampled()
            && !self.layer.outputs.stores_calls()
            && self.layer.stacks.is_none()
            && self.layer.uploads.is_none()
            && !self.thread.has_zones.load(Relaxed)
    }

    /// Runs the driver's function. A second attempt takes the place of the first.
    #[inline(always)]
    pub fn time<R>(&mut self, driver: impl FnOnce() -> R) -> R {
        if self.is_only_counted && self.entered.is_none() {
            return driver();
        }
        if !self.is_only_counted
            && self.layer.outputs.has_viewer()
            && self.began == HostTime::default()
        {
            guarded(|| self.announce());
        }
        self.began = now();
        let result = driver();
        self.returned = now();
        result
    }

    fn announce(&self) {
        let timed = self
            .submission
            .as_ref()
            .filter(|command| command.wants_event());
        // Its CPU zone would cost more than sampling has left.
        let is_left_out =
            |command: &Submission| command.selection == Selection::LeftOut && command.way.is_kernel;
        if self.layer.header.is_sampled() && self.submission.as_ref().is_some_and(is_left_out) {
            return;
        }
        self.thread.emit(&Record::Calling(&Calling {
            function: &self.function.about,
            depth: self.depth,
            is_poll: self.is_poll,
            command: timed.map(|command| (&command.name.name, &*command.queue.about)),
            stack: self.stack,
        }));
    }

    #[inline]
    pub fn enqueued(&self) -> Enqueued {
        Enqueued::during(self.began, self.returned)
    }

    #[inline]
    pub fn has_succeeded(&self) -> bool {
        self.outcome.status == 0
    }

    /// `text` is the argument that is a string.
    #[inline(always)]
    pub fn leave(&mut self, arguments: &[u64], text: Option<&CStr>) {
        if !(self.is_only_counted && self.has_succeeded()) {
            guarded(|| self.end(arguments, text));
        }
        if let Some(entered) = self.entered {
            guarded(|| self.tell_cost(entered));
        }
        threads::note_work();
        termination::leave_call(self.depth);
    }

    #[cold]
    fn tell_cost(&self, entered: HostTime) {
        let (ended, again) = (now(), now());
        // A call that is only counted reads no clock otherwise.
        let measuring_ns = u64::from(self.is_only_counted) * 3 * again.since(ended);
        let others_ns = self.returned.since(self.began) + self.owned_up_ns.get() + measuring_ns;
        // Anything longer is the scheduler's doing, and must not stand for other calls.
        let own_ns = ended
            .since(entered)
            .saturating_sub(others_ns)
            .min(NOTICEABLE_NS);
        let may_be_hidden = self.function.about.role == Role::Enqueues && !self.has_waited;
        let zones = self.thread.zones(None).map(|zones| &**zones);
        let cost = self.thread.meter.read(ended, own_ns, may_be_hidden, zones);
        self.layer
            .budget
            .as_ref()
            .inspect(|budget| budget.spend(cost.own_ns));
        self.thread.emit(&Record::Cost(&cost));
    }

    fn end(&mut self, arguments: &[u64], text: Option<&CStr>) {
        let (layer, thread) = (self.layer, self.thread);
        if self.is_only_counted {
            (self.began, self.returned) = (now(), now());
        }
        if self.poll.is_none() {
            thread.awaited.store(0, Relaxed);
        }
        let command = self.submission.as_ref().map(|command| Command {
            id: layer.threads.new_id(thread),
            name: &command.name.name,
            queue: &command.queue.about,
            selection: command.selection,
            magnitude: command.magnitude,
            is_blocking: command.is_blocking,
            bytes: command.bytes,
            work: command.work,
        });
        let zones = thread
            .zones(command.map(|command| command.queue.number))
            .map(|zones| &**zones);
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
        if let Some(sent) = layer
            .uploads
            .as_ref()
            .and_then(|uploads| uploads.sent_by(&call))
        {
            thread.emit(&Record::Returned(&call));
            // SAFETY: the call has not returned to the program.
            call.detail = Detail::Uploads(unsafe { uploads::hash(sent) });
            self.has_own_work.set(true);
        }
        thread.emit(&Record::Call(&call));
        if let (Some(id), Some(command)) =
            (command.map(|command| command.id), self.submission.take())
        {
            self.submit(id, command, zones);
        }
        if let Some(queue) = self.waited_for.take() {
            let wait_ns = self.returned.since(self.began);
            thread.meter.note_wait(wait_ns);
            // After a long wait, a name that was short may have become long.
            if let Some(budget) = &layer.budget
                && let extras @ 1.. = budget.extras_after(wait_ns, FEARED_PRICE_NS)
            {
                thread.state().samplers.time_next_of_each(extras);
            }
            self.has_waited = true;
            queue.set_runs_untimed(false);
            let collects = queue.may_have_commands() || !layer.outputs.can_wait_for_times();
            if collects {
                self.collect(&queue);
            }
            let needs_checkpoint = layer.needs_checkpoint(thread.commands.load(Relaxed));
            if needs_checkpoint {
                queue.collect_deferred();
                layer.checkpoint(true);
            }
            if needs_checkpoint || collects {
                self.has_own_work.set(true);
            }
        }
        if self.has_own_work.get() {
            self.own_up(self.returned);
        }
    }

    /// The program has just waited for `queue`.
    #[inline]
    fn collect(&self, queue: &QueueRef) {
        let (layer, is_finished) = (self.layer, self.has_finished_queue && self.has_succeeded());
        let tariff = &queue.device.tariff;
        let affords =
            |ns| (layer.budget.as_ref()).is_some_and(|budget| budget.affords(self.returned, ns));
        let is_pricing_due = tariff.is_due(affords);
        if is_finished && !is_pricing_due && layer.outputs.can_wait_for_times() {
            return queue.collect_after_finish(self.began, self.returned);
        }
        queue.collect(if is_finished {
            Pass::Finished(self.began)
        } else {
            Pass::Quick
        });
        // What our own thread was collecting meanwhile must be shown before the client can end.
        if (layer.outputs.view.as_ref()).is_some_and(View::has_manual_lifetime) {
            queue.collect(Pass::Thorough);
            self.thread.pause();
        }
        // Beside the program's commands ours would take long, and cost something else.
        if is_pricing_due
            && self.depth == 0
            && !queue.is_released.load(Relaxed)
            && !layer.queues.may_run_untimed()
            && !layer.queues.collect(Pass::Quick)
        {
            // SAFETY: the program holds the queue, and the tariff knows the device's version.
            unsafe { tariff.measure(self.below, queue.handle as Ptr, queue.device.handle as Ptr) };
            let zones = self.thread.zones(None).map(|zones| &**zones);
            self.thread.emit(&Record::Cost(&tariff.settle(zones)));
        }
    }

    /// Notes what the driver charges for the event and the profiling that we have asked for.
    #[inline]
    fn charge(&self, queue: &QueueRef, way: Way, is_timed: bool, count: u64) {
        let tariff = &queue.device.tariff;
        let (prices, standing) = tariff.prices();
        let (unavoidable, timing) = prices.of(way);
        let [timing, own] = [timing, OWN_PRICE_NS].map(|ns| ns * u64::from(is_timed));
        let ns = count * (unavoidable + timing);
        self.layer
            .budget
            .as_ref()
            .inspect(|budget| budget.spend(ns));
        match standing {
            Standing::Known => self.thread.meter.add_command(ns, timing + own),
            Standing::Unknown if ns > 0 => self.thread.meter.add_unpriced(count),
            _ => {}
        }
        if ns > 0 {
            tariff.note(count);
        }
    }

    #[inline]
    fn submit(&mut self, id: u64, command: Submission, zones: Option<&'static Nesting>) {
        let Submission {
            queue,
            name,
            selection,
            magnitude,
            bytes,
            work,
            ..
        } = command;
        self.thread
            .commands
            .store(self.thread.commands.load(Relaxed) + 1, Relaxed);
        let launch = launch(
            self.thread,
            self.function,
            Kind::new(&queue.about, &name.name, magnitude),
        );
        self.charge(&queue, command.way, command.event.is_some(), 1);
        if command.event.is_none() {
            queue.set_runs_untimed(true);
        }
        if selection != Selection::LeftOut {
            let event = command
                .event
                .ok_or(command.obstacle.unwrap_or(Fault::ImpossibleTimes));
            let tag = Tag {
                id,
                name,
                selection,
                magnitude,
                weight: command.weight,
                zones,
                bytes,
                work,
                stack: self.stack,
            };
            queue.submit(event, tag, self.enqueued(), launch.0);
        } else if command.way.is_kernel && !command.way.has_own_event && self.may_be_only_counted()
        {
            let example = Example {
                function: &self.function.about,
                name: &name.name,
                queue: queue.about.clone(),
                each_ns: self.returned.since(self.began),
                work,
                magnitude,
            };
            let State {
                consumers,
                samplers,
                ..
            } = &mut *self.thread.state();
            let counted = samplers.count_next(launch, example, consumers);
            self.thread.meter.add_counted(counted);
            self.charge(&queue, command.way, false, counted);
        }
        if command.is_blocking {
            self.waited_for = Some(queue);
        }
    }
}
