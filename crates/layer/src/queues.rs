//! Command queues, each with its commands until they are timed.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use opencl_sys::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE};
use os::locks::{lock, lock_patiently};
use record::text::escape;
use record::time::HostTime;
use record::{CommandName, Fault, Header, Magnitude, Nesting, Record, Selection, Timed, WorkSize};
use timing::driver::{Event, Handle};
use timing::{
    Collector, Commands, Enqueued, Finished, Inbox, Locked, Order, Pass, Pending, Waiting,
};

use crate::devices::Device;
use crate::names::Name;
use crate::profiling_switch::ProfilingSwitch;
use crate::threads::Threads;

/// What comes back with a command's times.
#[derive(Clone, Copy, Debug)]
pub struct Tag {
    pub id: u64,
    pub name: &'static Name,
    pub selection: Selection,
    pub magnitude: Magnitude,
    pub weight: u32,
    pub zones: Option<&'static Nesting>,
    pub bytes: u64,
    pub work: WorkSize,
    pub stack: u32,
}

pub struct Queues {
    threads: &'static Threads,
    /// What every row's name ends with.
    caveat: String,
    has_budget: bool,
    created: AtomicU32,
    /// Those that have had commands, and have not been closed since.
    open: Mutex<Vec<Arc<Queue>>>,
    is_stopped: AtomicBool,
    /// How many have `runs_untimed` set.
    running_untimed: AtomicU32,
    /// A bit for each kind of fault that the user has heard of.
    told: AtomicU64,
}

pub struct Queue {
    queues: &'static Queues,
    pub handle: usize,
    pub about: Arc<record::Queue>,
    pub device: Device,
    pub has_profiling: AtomicBool,
    /// Profiling is on for our sake alone.
    pub hides_profiling: AtomicBool,
    pub switch: ProfilingSwitch,
    /// The program's own list of properties, where the driver was given another.
    pub asked_properties: Option<Vec<u64>>,
    /// The program holds no reference. It can get one back from an event.
    pub is_released: AtomicBool,
    commands: Commands<Submitted, Tag>,
    /// A pass has found it released and empty, which has not been recorded yet.
    is_over: AtomicBool,
    /// It has had no command since a pass left none. Set under the lock of `commands`.
    is_empty: AtomicBool,
    /// Since its last wait it has had a command with no event of ours.
    runs_untimed: AtomicBool,
    /// A queue in name only, for commands of this one that are timed again for a zone.
    again: OnceLock<Arc<Queue>>,
    times_again: bool,
}

#[derive(Default)]
pub struct Submitted {
    inbox: Inbox<Tag>,
    last_thread: Option<usize>,
    is_listed: bool,
}

impl AsMut<Inbox<Tag>> for Submitted {
    #[inline(always)]
    fn as_mut(&mut self) -> &mut Inbox<Tag> {
        &mut self.inbox
    }
}

impl Queues {
    pub fn new(threads: &'static Threads, header: &Header) -> Self {
        let caveat = header
            .selection()
            .map(|selection| format!(", {selection}"))
            .unwrap_or_default();
        let (created, open, is_stopped, running_untimed, told) = Default::default();
        Self {
            threads,
            caveat,
            has_budget: header.budget_ppm > 0,
            created,
            open,
            is_stopped,
            running_untimed,
            told,
        }
    }

    /// `asked` are the flags that the program gave, and `given` those that the queue has.
    pub fn create(
        &'static self,
        (handle, device, switch): (usize, Device, ProfilingSwitch),
        asked: u64,
        given: u64,
        asked_properties: Option<Vec<u64>>,
    ) -> Arc<Queue> {
        let number = self.created.fetch_add(1, Relaxed) + 1;
        let place = record::Device::place(&device.about.label, device.about.sub_device);
        let name = format!("Queue {number} on {place}{}", self.caveat);
        let commands = Commands::new(Submitted::default());
        let mut turn = commands.lock();
        turn.open(Pending::new(device.timing.clone()));
        turn.shared.inbox.order = if given & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0 {
            Order::InOrder
        } else {
            Order::OutOfOrder
        };
        drop(turn);
        Arc::new(Queue {
            queues: self,
            handle,
            about: Arc::new(record::Queue {
                number,
                name,
                device: device.about.clone(),
            }),
            device,
            has_profiling: (given & CL_QUEUE_PROFILING_ENABLE != 0).into(),
            hides_profiling: (given & !asked & CL_QUEUE_PROFILING_ENABLE != 0).into(),
            switch,
            asked_properties,
            is_released: false.into(),
            commands,
            is_over: false.into(),
            is_empty: true.into(),
            runs_untimed: false.into(),
            again: OnceLock::new(),
            times_again: false,
        })
    }

    pub fn open(&self) -> Vec<Arc<Queue>> {
        lock_patiently(&self.open)
            .map(|open| open.clone())
            .unwrap_or_default()
    }

    /// Returns whether any may still have commands.
    pub fn collect(&self, pass: Pass) -> bool {
        self.open()
            .iter()
            .filter(|queue| queue.collect(pass))
            .count()
            > 0
    }

    /// Whether commands may be running that [`Queues::collect`] knows nothing of.
    pub fn may_run_untimed(&self) -> bool {
        self.running_untimed.load(Relaxed) != 0
    }

    /// No command is timed from now on.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    /// Says it on stderr and to the viewer.
    #[cold]
    fn warn(&self, text: &str) {
        os::say(text);
        self.threads
            .current()
            .emit(&Record::Warning(&format!("tracy-opencl: {text}")));
    }

    #[cold]
    fn warn_once(&self, queue: &record::Queue, name: &CommandName, fault: Fault) {
        let bit = 1
            << Fault::all(fault.status())
                .iter()
                .position(|&known| known == fault)
                .unwrap_or(0);
        if self.told.fetch_or(bit, Relaxed) & bit == 0 {
            let (name, queue, cause) = (&name.text, escape(&queue.name), fault.cause());
            let text = match fault {
                Fault::NoProfiling => format!(
                    "{queue} cannot have CL_QUEUE_PROFILING_ENABLE, so the commands of such queues are counted but not timed"
                ),
                _ => format!(
                    "command {name:?} is not timed: {cause}{fault}. The summary counts all such"
                ),
            };
            self.warn(&text);
        }
    }
}

impl Queue {
    /// Why its commands cannot be timed.
    #[inline]
    pub fn obstacle(&self) -> Option<Fault> {
        if !self.has_profiling.load(Relaxed) {
            return Some(Fault::NoProfiling);
        }
        self.queues
            .is_stopped
            .load(Relaxed)
            .then_some(Fault::ProgramEnding)
    }

    pub fn for_timing_again(&self) -> &Arc<Self> {
        self.again.get_or_init(|| {
            let commands = Commands::new(Submitted::default());
            commands
                .lock()
                .open(Pending::new(self.device.timing.clone()));
            Arc::new(Self {
                queues: self.queues,
                handle: self.handle,
                about: self.about.clone(),
                device: self.device.clone(),
                has_profiling: true.into(),
                hides_profiling: false.into(),
                switch: ProfilingSwitch::fixed(),
                asked_properties: None,
                is_released: true.into(),
                commands,
                is_over: false.into(),
                is_empty: true.into(),
                runs_untimed: false.into(),
                again: OnceLock::new(),
                times_again: true,
            })
        })
    }

    #[inline(always)]
    pub fn set_runs_untimed(&self, runs: bool) {
        if self.runs_untimed.load(Relaxed) != runs && self.runs_untimed.swap(runs, Relaxed) != runs
        {
            let count = &self.queues.running_untimed;
            match runs {
                true => count.fetch_add(1, Relaxed),
                false => count.fetch_sub(1, Relaxed),
            };
        }
    }

    pub fn set_out_of_order(&self) {
        self.commands.lock().shared.inbox.order = Order::OutOfOrder;
    }

    /// Call it after the record of the command's call. `thread` tells the submitting threads apart.
    #[inline]
    pub fn submit(
        self: &Arc<Self>,
        event: Result<Event, Fault>,
        tag: Tag,
        enqueued: Enqueued,
        thread: usize,
    ) {
        if let Err((fault, _event)) = event
            .map_err(|fault| (fault, None))
            .and_then(|event| self.push(event, tag, enqueued, thread))
        {
            self.deliver(&mut vec![Finished {
                tag,
                enqueued: enqueued.time(),
                timing: Err(fault),
            }]);
        }
    }

    /// Releasing an event may call the program back, so a refused one outlives the lock.
    #[inline]
    fn push(
        self: &Arc<Self>,
        event: Event,
        tag: Tag,
        enqueued: Enqueued,
        thread: usize,
    ) -> Result<(), (Fault, Option<Event>)> {
        let mut turn = self.commands.lock();
        if !turn.is_open() {
            return Err((Fault::ProgramEnding, Some(event)));
        }
        let Submitted {
            inbox,
            last_thread,
            is_listed,
        } = &mut turn.shared;
        // The commands of two threads may come here in another order than the queue has them in.
        if last_thread
            .replace(thread)
            .is_some_and(|last| last != thread)
            && inbox.order == Order::InOrder
        {
            inbox.order = Order::Unknown;
        }
        inbox
            .push(event, tag, enqueued)
            .map_err(|event| (Fault::TooManyPending, Some(event)))?;
        self.is_empty.store(false, Relaxed);
        if !std::mem::replace(is_listed, true) {
            lock(&self.queues.open).push(self.clone());
        }
        let is_full = inbox.is_full();
        drop(turn);
        if is_full {
            self.collect(Pass::MakeRoom);
        }
        Ok(())
    }

    #[inline]
    pub fn may_have_commands(&self) -> bool {
        !self.is_empty.load(Relaxed) || self.again.get().is_some()
    }

    /// A [`Pass::Finished`] after a `clFinish` between these times, but for what the next one can hide.
    #[inline]
    pub fn collect_after_finish(&self, began: HostTime, returned: HostTime) {
        let pass = Pass::Finished(began);
        if let Some(again) = self.again.get() {
            again.collect(pass);
        }
        self.collect_or_defer(pass, Some(returned));
    }

    /// A quick or a background pass does nothing while another thread is collecting.
    /// Returns whether it may still have commands.
    #[inline]
    pub fn collect(&self, pass: Pass) -> bool {
        // A thread's first record must come with no lock held.
        self.queues.threads.current();
        // First, since this pass may close the queue.
        let has_more = self.again.get().is_some_and(|again| again.collect(pass));
        Collector::collect(self, pass).is_none_or(|waiting| waiting.has_commands) || has_more
    }

    /// Counts our references to `event`, and lets go of none until `then` has returned.
    pub fn with_references<T>(&self, event: Handle, mut then: impl FnMut(usize) -> T) -> T {
        self.inspect(Pass::Quick, |pending| then(pending.references_to(event)))
            .unwrap_or_else(|| then(0))
    }

    /// As the record that it would get if it were given up.
    pub fn oldest_unfinished(&self) -> Option<Timed<'_>> {
        let oldest = self.inspect(Pass::Delivery, Pending::oldest)??;
        Some(self.record_of(&oldest))
    }

    #[inline(always)]
    fn record_of(
        &self,
        Finished {
            tag,
            enqueued,
            timing,
        }: &Finished<Tag>,
    ) -> Timed<'_> {
        Timed {
            id: tag.id,
            name: &tag.name.name,
            queue: &self.about,
            selection: tag.selection,
            magnitude: tag.magnitude,
            weight: tag.weight,
            enqueued: *enqueued,
            timing: *timing,
            bytes: tag.bytes,
            work: tag.work,
            stack: tag.stack,
            zones: tag.zones,
        }
    }
}

impl Collector for Queue {
    type Tag = Tag;
    type Shared = Submitted;

    #[inline(always)]
    fn commands(&self) -> &Commands<Submitted, Tag> {
        &self.commands
    }

    fn warn(&self, text: &str) {
        self.queues
            .warn(&format!("on {}, {text}", escape(&self.about.device.label)));
    }

    #[inline]
    fn end_pass(
        &self,
        finished: &mut Vec<Finished<Tag>>,
        waiting: &Waiting,
    ) -> Locked<'_, Submitted, Tag> {
        self.deliver(finished);
        let mut turn = self.commands.lock();
        let is_empty = !waiting.has_commands && turn.shared.inbox.is_empty();
        self.is_empty.store(is_empty, Relaxed);
        if is_empty && self.is_released.load(Relaxed) {
            if std::mem::take(&mut turn.shared.is_listed) {
                lock(&self.queues.open).retain(|queue| !std::ptr::eq(&**queue, self));
            }
            self.is_over.store(!self.times_again, Relaxed);
        }
        turn
    }

    #[inline]
    fn after_turn(&self) {
        if self.is_over.load(Relaxed) && self.is_over.swap(false, Relaxed) {
            self.queues
                .threads
                .current()
                .emit(&Record::QueueClosed(&self.about));
        }
    }

    #[inline]
    fn deliver(&self, finished: &mut Vec<Finished<Tag>>) {
        if finished.is_empty() {
            return;
        }
        let mut busy = lock(&self.device.busy);
        for timing in finished
            .iter_mut()
            .filter(|_| !self.times_again)
            .filter_map(|command| command.timing.as_mut().ok())
        {
            timing.overlap_ns = busy
                .add_if_remembered(timing.span.start.0, timing.span.end.0)
                .min(timing.duration_ns);
        }
        drop(busy);
        let queue = &*self.about;
        let commands = finished.iter().map(|command| self.record_of(command));
        let thread = self.queues.threads.current();
        if self.times_again {
            thread.emit_timed(commands, |command| Record::TimedAgain(command));
            os::termination::BELL.ring();
            return finished.clear();
        }
        thread.emit_timed(commands, |command| Record::Timed(command));
        os::termination::BELL.ring();
        for Finished { tag, timing, .. } in finished.drain(..) {
            match timing {
                Ok(timing) if self.queues.has_budget && tag.selection == Selection::Timed => {
                    let mut lengths = lock(&tag.name.lengths);
                    (lengths.entry(tag.magnitude).or_default()).add(timing.duration_ns, tag.weight);
                }
                Ok(_) => {}
                Err(fault) => self.queues.warn_once(queue, &tag.name.name, fault),
            }
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.set_runs_untimed(false);
    }
}
