//! Command queues, each with its commands until they are timed.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use opencl_sys::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE};
use os::locks::{lock, lock_patiently};
use record::text::escape;
use record::{CommandName, Fault, Nesting, Record, Selection, Timed, WorkSize};
use timing::driver::{Event, Handle};
use timing::{Enqueued, Finished, Handover, Inbox, Order, Pass, Pending, Taken};

use crate::devices::Device;
use crate::threads::Threads;

/// What comes back with a command's times.
#[derive(Clone, Copy, Debug)]
pub struct Tag {
    pub id: u64,
    pub name: &'static CommandName,
    pub selection: Selection,
    pub zones: Option<&'static Nesting>,
    pub bytes: u64,
    pub work: WorkSize,
    pub stack: u32,
}

pub struct Queues {
    threads: &'static Threads,
    /// What every row's name ends with.
    caveat: String,
    created: AtomicU32,
    /// Those that have had commands, and have not been closed since.
    open: Mutex<Vec<Arc<Queue>>>,
    is_stopped: AtomicBool,
    /// A bit for each kind of fault that the user has heard of.
    told: AtomicU64,
}

pub struct Queue {
    queues: &'static Queues,
    pub about: Arc<record::Queue>,
    pub device: Device,
    pub has_profiling: AtomicBool,
    /// Profiling is on for our sake alone.
    pub hides_profiling: AtomicBool,
    /// The program's own list of properties, where the driver was given another.
    pub asked_properties: Option<Vec<u64>>,
    /// The program holds no reference. It can get one back from an event.
    pub is_released: AtomicBool,
    commands: Handover<Submitted, Pending<Tag>>,
    /// A queue in name only, for commands of this one that are timed again for a zone.
    again: OnceLock<Arc<Queue>>,
    times_again: bool,
}

#[derive(Default)]
struct Submitted {
    inbox: Inbox<Tag>,
    last_thread: Option<usize>,
    is_listed: bool,
}

impl Queues {
    pub fn new(threads: &'static Threads, selection: Option<String>) -> Self {
        let caveat = selection
            .map(|selection| format!(", {selection}"))
            .unwrap_or_default();
        let (created, open, is_stopped, told) = Default::default();
        Self {
            threads,
            caveat,
            created,
            open,
            is_stopped,
            told,
        }
    }

    /// `asked` are the flags that the program gave, and `given` those that the queue has.
    pub fn create(
        &'static self,
        device: Device,
        asked: u64,
        given: u64,
        asked_properties: Option<Vec<u64>>,
    ) -> Arc<Queue> {
        let number = self.created.fetch_add(1, Relaxed) + 1;
        let place = record::Device::place(&device.about.label, device.about.sub_device);
        let name = format!("Queue {number} on {place}{}", self.caveat);
        let commands = Handover::new(Submitted::default());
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
            about: Arc::new(record::Queue {
                number,
                name,
                device: device.about.clone(),
            }),
            device,
            has_profiling: (given & CL_QUEUE_PROFILING_ENABLE != 0).into(),
            hides_profiling: (given & !asked & CL_QUEUE_PROFILING_ENABLE != 0).into(),
            asked_properties,
            is_released: false.into(),
            commands,
            again: OnceLock::new(),
            times_again: false,
        })
    }

    pub fn open(&self) -> Vec<Arc<Queue>> {
        lock_patiently(&self.open)
            .map(|open| open.clone())
            .unwrap_or_default()
    }

    pub fn collect(&self, pass: Pass) {
        self.open().iter().for_each(|queue| queue.collect(pass));
    }

    /// No command is timed from now on. Returns false if that was so already.
    pub fn stop(&self) -> bool {
        !self.is_stopped.swap(true, Relaxed)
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
            let commands = Handover::new(Submitted::default());
            commands
                .lock()
                .open(Pending::new(self.device.timing.clone()));
            Arc::new(Self {
                queues: self.queues,
                about: self.about.clone(),
                device: self.device.clone(),
                has_profiling: true.into(),
                hides_profiling: false.into(),
                asked_properties: None,
                is_released: true.into(),
                commands,
                again: OnceLock::new(),
                times_again: true,
            })
        })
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

    /// A quick or a background pass does nothing while another thread is collecting.
    #[inline]
    pub fn collect(&self, pass: Pass) {
        // A thread's first record must come with no lock held.
        self.queues.threads.current();
        // First, since this pass may close the queue.
        self.again.get().inspect(|again| again.collect(pass));
        let turn = match pass {
            Pass::Quick | Pass::Finished(_) | Pass::Background { .. } => self.commands.try_turn(),
            Pass::Last => self.commands.close(),
            _ => self.commands.wait_for_turn(),
        };
        if let Some(turn) = turn {
            self.take_turn(turn, pass, |_| ());
        }
    }

    /// Counts our references to `event`, and lets go of none until `then` has returned.
    pub fn with_references<T>(&self, event: Handle, mut then: impl FnMut(usize) -> T) -> T {
        let mut result = None;
        if let Some(turn) = self.commands.wait_for_turn() {
            self.take_turn(turn, Pass::Quick, |pending| {
                result = Some(then(pending.references_to(event)))
            });
        }
        result.unwrap_or_else(|| then(0))
    }

    #[inline]
    fn take_turn(
        &self,
        (mut turn, mut pending): Taken<'_, Submitted, Pending<Tag>>,
        pass: Pass,
        first: impl FnOnce(&Pending<Tag>),
    ) {
        pending.take_from(&mut turn.shared.inbox);
        drop(turn);
        first(&pending);
        let waiting = pending.poll(pass, |finished| self.deliver(finished));
        self.deliver(pending.undelivered());
        pending.news().iter().for_each(|text| {
            self.queues
                .warn(&format!("on {}, {text}", escape(&self.about.device.label)))
        });
        let mut turn = self.commands.lock();
        pending.rest(&mut turn.shared.inbox).for_each(drop);
        let is_over =
            self.is_released.load(Relaxed) && !waiting.has_commands && turn.shared.inbox.is_empty();
        if is_over && std::mem::take(&mut turn.shared.is_listed) {
            lock(&self.queues.open).retain(|queue| !std::ptr::eq(&**queue, self));
        }
        match turn.end(pending) {
            Some(mut pending) => {
                pending.take_from(&mut turn.shared.inbox);
                drop(turn);
                pending.poll(Pass::Last, |finished| self.deliver(finished));
                self.deliver(pending.undelivered());
            }
            None => drop(turn),
        }
        if is_over && !self.times_again {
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
        let commands = finished.iter().map(
            |Finished {
                 tag,
                 enqueued,
                 timing,
             }| Timed {
                id: tag.id,
                name: tag.name,
                queue,
                selection: tag.selection,
                enqueued: *enqueued,
                timing: *timing,
                bytes: tag.bytes,
                work: tag.work,
                stack: tag.stack,
                zones: tag.zones,
            },
        );
        let thread = self.queues.threads.current();
        if self.times_again {
            thread.emit_timed(commands, |command| Record::TimedAgain(command));
            return finished.clear();
        }
        thread.emit_timed(commands, |command| Record::Timed(command));
        for Finished { tag, timing, .. } in finished.drain(..) {
            if let Err(fault) = timing {
                self.queues.warn_once(queue, tag.name, fault);
            }
        }
    }
}
