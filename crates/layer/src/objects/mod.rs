//! The program's OpenCL objects, by handle, with the references that the program holds.
//!
//! An object is struck off before the driver hears of its last release, since another thread may be
//! given the same address right after.

mod recent;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use os::locks::{lock, while_busy};
use record::{ObjectKind, Record};
use rustc_hash::FxHashMap;
use timing::Enqueued;

use crate::programs::{Name, Program};
use crate::queues::Queue;
use crate::threads::Thread;
use crate::zones::Nested;
pub use recent::Held;

/// What `$then` makes of the object at a handle, if it fits the pattern.
macro_rules! find {
    ($objects:expr, $handle:expr, $pattern:pat $(if $guard:expr)? => $then:expr) => {
        $objects.with($handle as usize, |object| match object {
            $pattern $(if $guard)? => Some($then),
            _ => None,
        })
    };
}
pub(crate) use find;

const SHARD_BITS: u32 = 6;

pub struct Objects {
    shards: [Shard; 1 << SHARD_BITS],
    /// Grows whenever a handle may have come to mean another queue or kernel.
    generation: AtomicU64,
}

#[derive(Default)]
#[repr(align(128))]
struct Shard(Mutex<FxHashMap<usize, Entry>>);

/// With the references that the program holds.
type Entry = (u32, Object);

#[derive(Clone)]
pub enum Object {
    /// With the device memory that it takes.
    Plain(ObjectKind, usize),
    Memory(Memory),
    Program(Arc<Program>),
    Queue(Arc<Queue>),
    Kernel(Arc<Name>),
    /// That of another API has no command.
    Event(Option<Submitted>),
    /// Until it is set, with the queues that it holds back.
    UserEvent(Option<Vec<Arc<Queue>>>),
    CommandBuffer(Option<Arc<Queue>>),
}

#[derive(Clone)]
pub struct Memory {
    /// The device memory that it takes.
    pub bytes: usize,
    /// The object that it is a view of, which lives as long as it does.
    pub viewed: Option<usize>,
    /// It has been a kernel's argument.
    pub is_bound: bool,
}

/// Where and when an event's command was submitted.
#[derive(Clone)]
pub struct Submitted {
    pub queue: Arc<Queue>,
    pub thread: &'static Thread,
    /// How many commands the thread had submitted before.
    pub number: u64,
    pub name: Arc<Name>,
    pub enqueued: Enqueued,
    /// The zones that it counts for.
    pub zones: Option<Nested>,
}

impl Object {
    #[inline]
    fn viewed(&self) -> Option<usize> {
        match self {
            Self::Memory(memory) => memory.viewed,
            _ => None,
        }
    }

    #[inline]
    pub fn at(&self, handle: usize) -> record::Object {
        let (kind, bytes) = match *self {
            Self::Plain(kind, bytes) => (kind, bytes as u64),
            Self::Memory(Memory { bytes, .. }) => (ObjectKind::Memory, bytes as u64),
            Self::Program(_) => (ObjectKind::Program, 0),
            Self::Queue(_) => (ObjectKind::Queue, 0),
            Self::Kernel(_) => (ObjectKind::Kernel, 0),
            Self::Event(_) | Self::UserEvent(_) => (ObjectKind::Event, 0),
            Self::CommandBuffer(_) => (ObjectKind::CommandBuffer, 0),
        };
        record::Object {
            kind,
            handle: handle as u64,
            bytes,
        }
    }
}

/// A number below that of the shards, which neighbouring addresses seldom share.
#[inline]
fn spread(handle: usize) -> usize {
    ((handle as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SHARD_BITS)) as usize
}

impl Objects {
    pub fn new() -> Self {
        Self {
            shards: std::array::from_fn(|_| Shard::default()),
            generation: 0.into(),
        }
    }

    #[inline]
    fn shard(&self, handle: usize) -> MutexGuard<'_, FxHashMap<usize, Entry>> {
        lock(&self.shards[spread(handle)].0)
    }

    #[inline]
    pub fn add(&self, thread: &Thread, handle: usize, object: Object) {
        let (made, viewed) = (object.at(handle), object.viewed());
        let stale = self.shard(handle).insert(handle, (1, object));
        if matches!(made.kind, ObjectKind::Queue | ObjectKind::Kernel) {
            self.generation.fetch_add(1, Ordering::Release);
        }
        if let Some((1.., object)) = stale {
            thread.emit(&Record::Released(object.at(handle)));
        }
        thread.emit(&Record::Made(made));
        viewed.inspect(|&viewed| self.retain(thread, viewed));
    }

    #[inline]
    pub fn retain(&self, thread: &Thread, handle: usize) {
        let mut shard = self.shard(handle);
        let Some((references, object)) = shard.get_mut(&handle) else {
            return;
        };
        *references = references.saturating_add(1);
        // The program can get a queue back from an event after it has released it.
        if let (1, Object::Queue(queue)) = (*references, &*object) {
            queue.is_released.store(false, Ordering::Relaxed);
            let made = object.at(handle);
            drop(shard);
            thread.emit(&Record::Made(made));
        }
    }

    /// Returns the object if this was the program's last reference.
    #[inline]
    pub fn release(&self, thread: &Thread, handle: usize) -> Option<Object> {
        let mut shard = self.shard(handle);
        let (references, object) = shard.get_mut(&handle)?;
        *references = references.checked_sub(1)?;
        let object = match object {
            _ if *references > 0 => return None,
            Object::Queue(_) => object.clone(),
            _ => shard.remove(&handle)?.1,
        };
        drop(shard);
        thread.emit(&Record::Released(object.at(handle)));
        object
            .viewed()
            .and_then(|viewed| self.release(thread, viewed));
        Some(object)
    }

    /// Takes back a release that the driver refused.
    #[cold]
    pub fn unrelease(&self, thread: &Thread, handle: usize, last: Option<Object>) {
        match last {
            Some(object) => self.add(thread, handle, object),
            None => self.retain(thread, handle),
        }
    }

    #[inline]
    pub fn with<T>(&self, handle: usize, pick: impl FnOnce(&mut Object) -> Option<T>) -> Option<T> {
        // Some hooks only look, and so stay on the program's stack.
        while_busy(|| pick(&mut self.shard(handle).get_mut(&handle)?.1))
    }

    #[inline]
    pub fn queue(&self, handle: usize) -> Option<Held<Queue>> {
        let find = || find!(self, handle, Object::Queue(queue) => queue.clone());
        recent::find(&recent::QUEUES, (self.generation(), handle), find)
    }

    #[inline]
    pub fn kernel(&self, handle: usize) -> Option<Held<Name>> {
        let find = || find!(self, handle, Object::Kernel(name) => name.clone());
        recent::find(&recent::KERNELS, (self.generation(), handle), find)
    }

    /// That of an event, or the one that a command buffer runs on unless it is given another.
    #[inline]
    pub fn queue_of(&self, handle: usize) -> Option<Arc<Queue>> {
        self.with(handle, |object| match object {
            Object::Event(Some(submitted)) => Some(submitted.queue.clone()),
            Object::CommandBuffer(queue) => queue.clone(),
            _ => None,
        })
    }

    #[inline]
    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::Acquire)
    }
}
