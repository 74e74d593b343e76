//! One queue, and how commands come into it.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use opencl_sys::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE};
use os::locks::lock;
use record::{Fault, Magnitude, Nesting, Selection, WorkSize};
use timing::driver::Event;
use timing::{Collector, Commands, Enqueued, Finished, Inbox, Order, Pass, Pending};

use super::Queues;
use crate::devices::Device;
use crate::programs::Name;

/// What comes back with a command's times.
#[derive(Clone, Debug)]
pub struct Tag {
    pub id: u64,
    pub name: Arc<Name>,
    pub selection: Selection,
    pub magnitude: Magnitude,
    pub weight: u32,
    pub zones: Option<&'static Nesting>,
    pub bytes: u64,
    pub work: WorkSize,
    pub stack: u32,
}

pub struct Queue {
    pub(super) queues: &'static Queues,
    pub about: record::Queue,
    pub device: Device,
    pub has_profiling: AtomicBool,
    /// Profiling is on for our sake alone.
    pub hides_profiling: AtomicBool,
    /// The program's own list of properties, where the driver was given another.
    pub asked_properties: Option<Vec<u64>>,
    /// The program holds no reference. It can get one back from an event.
    pub is_released: AtomicBool,
    /// How many user events hold it back. They are counted only on NVIDIA's driver.
    pub gates: AtomicU32,
    pub(super) commands: Commands<Submitted, Tag>,
    /// It has had no command since a pass left none. Set under the lock of `commands`.
    pub(super) is_empty: AtomicBool,
    /// A pass has found it released and empty, which has not been recorded yet.
    pub(super) is_over: AtomicBool,
    /// A queue in name only, for commands of this one that are timed again for a zone.
    pub(super) again: OnceLock<Arc<Queue>>,
    pub(super) times_again: bool,
}

#[derive(Default)]
pub struct Submitted {
    pub(super) inbox: Inbox<Tag>,
    last_thread: Option<usize>,
    pub(super) is_listed: bool,
}

impl AsMut<Inbox<Tag>> for Submitted {
    #[inline(always)]
    fn as_mut(&mut self) -> &mut Inbox<Tag> {
        &mut self.inbox
    }
}

impl Queues {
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
        let about = record::Queue {
            number,
            name: format!("Queue {number} on {place}{}", self.caveat),
            device: device.about.clone(),
        };
        let order = match given & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE {
            0 => Order::InOrder,
            _ => Order::OutOfOrder,
        };
        Arc::new(Queue {
            has_profiling: (given & CL_QUEUE_PROFILING_ENABLE != 0).into(),
            hides_profiling: (given & !asked & CL_QUEUE_PROFILING_ENABLE != 0).into(),
            asked_properties,
            ..Queue::new(self, about, device, order)
        })
    }
}

impl Queue {
    fn new(queues: &'static Queues, about: record::Queue, device: Device, order: Order) -> Self {
        let commands = Commands::new(Submitted::default());
        let mut turn = commands.lock();
        turn.open(Pending::new(device.timing.clone()));
        turn.shared.inbox.order = order;
        drop(turn);
        Self {
            queues,
            about,
            device,
            has_profiling: true.into(),
            hides_profiling: false.into(),
            asked_properties: None,
            is_released: false.into(),
            gates: 0.into(),
            commands,
            is_empty: true.into(),
            is_over: false.into(),
            again: OnceLock::new(),
            times_again: false,
        }
    }

    pub fn for_timing_again(&self) -> &Arc<Self> {
        self.again.get_or_init(|| {
            let (about, device) = (self.about.clone(), self.device.clone());
            Arc::new(Self {
                is_released: true.into(),
                times_again: true,
                ..Self::new(self.queues, about, device, Order::Unknown)
            })
        })
    }

    /// Why its commands cannot be timed.
    #[inline]
    pub fn obstacle(&self) -> Option<Fault> {
        if !self.has_profiling.load(Relaxed) {
            return Some(Fault::NoProfiling);
        }
        let is_stopped = self.queues.is_stopped.load(Relaxed);
        is_stopped.then_some(Fault::ProgramEnding)
    }

    pub fn set_out_of_order(&self) {
        self.commands.lock().shared.inbox.order = Order::OutOfOrder;
    }

    /// Call it after the record of the command's call. `thread` tells the submitting threads apart.
    /// Returns whether it had to collect, or to give the command up.
    #[inline]
    pub fn submit(
        self: &Arc<Self>,
        event: Result<Event, Fault>,
        tag: Tag,
        enqueued: Enqueued,
        thread: usize,
    ) -> bool {
        let mut turn = self.commands.lock();
        let (fault, tag, event) = match event {
            Err(fault) => (fault, tag, None),
            Ok(event) if !turn.is_open() => (Fault::ProgramEnding, tag, Some(event)),
            Ok(event) => match self.push(&mut turn.shared, event, tag, enqueued, thread) {
                Err((event, tag)) => (Fault::TooManyPending, tag, Some(event)),
                Ok(is_full) => {
                    drop(turn);
                    return is_full.then(|| self.collect(Pass::MakeRoom)).is_some();
                }
            },
        };
        // Releasing an event may call the program back.
        drop(turn);
        drop(event);
        self.deliver(&mut vec![Finished {
            tag,
            enqueued: enqueued.time(),
            timing: Err(fault),
        }]);
        true
    }

    /// Returns whether the inbox is full now.
    #[inline(always)]
    fn push(
        self: &Arc<Self>,
        submitted: &mut Submitted,
        event: Event,
        tag: Tag,
        enqueued: Enqueued,
        thread: usize,
    ) -> Result<bool, (Event, Tag)> {
        let inbox = &mut submitted.inbox;
        // The commands of two threads may come here in another order than the queue has them in.
        let last_thread = submitted.last_thread.replace(thread);
        if last_thread.is_some_and(|last| last != thread) && inbox.order == Order::InOrder {
            inbox.order = Order::Unknown;
        }
        inbox.push(event, tag, enqueued)?;
        self.is_empty.store(false, Relaxed);
        if !std::mem::replace(&mut submitted.is_listed, true) {
            lock(&self.queues.open).push(self.clone());
        }
        Ok(inbox.is_full())
    }
}
