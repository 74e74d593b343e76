//! The program's OpenCL objects, by handle, with the references that the program holds.
//!
//! An object is struck off before the driver hears of its last release, since another thread may be
//! given the same address right after.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use rustc_hash::{FxBuildHasher, FxHashMap};
use tracy_opencl::__layer::{Connection, lock, lock_patiently};

use crate::layer::Layer;
use crate::names::CommandName;
use crate::queues::Queue;
use crate::recent::{self, QueueRef};

const SHARD_BITS: u32 = 6;

#[repr(align(128))]
struct Shard(Mutex<FxHashMap<usize, Entry>>);

static SHARDS: [Shard; 1 << SHARD_BITS] =
    [const { Shard(Mutex::new(FxHashMap::with_hasher(FxBuildHasher))) }; 1 << SHARD_BITS];

struct Entry {
    references: u32,
    object: Object,
}

#[derive(Clone)]
pub enum Object {
    Context,
    SubDevice,
    Program,
    Sampler,
    Queue(Arc<Queue>),
    Kernel(&'static CommandName),
    /// A user event has no queue.
    Event(Option<Arc<Queue>>),
    CommandBuffer(Option<Arc<Queue>>),
    Memory(Memory),
}

#[derive(Clone)]
pub struct Memory {
    kind: &'static str,
    /// Zero for a view of other memory.
    size: usize,
    /// The viewer that has been told of it.
    told: Option<Connection>,
}

impl Object {
    pub fn memory(kind: &'static str, size: usize) -> Self {
        Self::Memory(Memory {
            kind,
            size,
            told: None,
        })
    }

    fn kind(&self) -> &'static str {
        match self {
            Self::Context => "cl_context",
            Self::SubDevice => "cl_device_id",
            Self::Program => "cl_program",
            Self::Sampler => "cl_sampler",
            Self::Queue(_) => "cl_command_queue",
            Self::Kernel(_) => "cl_kernel",
            Self::Event(_) => "cl_event",
            Self::CommandBuffer(_) => "cl_command_buffer_khr",
            Self::Memory(memory) => memory.kind,
        }
    }
}

/// A number below that of the shards, which neighbouring addresses seldom share.
#[inline]
pub fn spread(handle: usize) -> usize {
    ((handle as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SHARD_BITS)) as usize
}

#[inline]
fn shard(handle: usize) -> MutexGuard<'static, FxHashMap<usize, Entry>> {
    lock(&SHARDS[spread(handle)].0)
}

#[inline]
pub fn add(layer: &Layer, handle: usize, object: Object) {
    let mut shard = shard(handle);
    if matches!(object, Object::Queue(_) | Object::Kernel(_)) {
        recent::forget_all();
    }
    if let Some(stale) = shard.insert(
        handle,
        Entry {
            references: 1,
            object,
        },
    ) {
        tell_freed(layer, handle, &stale.object);
    }
    if let Some(Entry {
        object: Object::Memory(memory),
        ..
    }) = shard.get_mut(&handle)
    {
        tell_allocated(layer, handle, memory);
    }
}

#[inline]
pub fn retain(handle: usize) {
    if let Some(entry) = shard(handle).get_mut(&handle) {
        // The program can get a queue back from an event after it has released it.
        if let (0, Object::Queue(queue)) = (entry.references, &mut entry.object) {
            *queue = queue.reopened();
            recent::forget_all();
        }
        entry.references = entry.references.saturating_add(1);
    }
}

/// Returns the object if this was the program's last reference.
#[inline]
pub fn release(layer: &Layer, handle: usize) -> Option<Object> {
    let mut shard = shard(handle);
    let entry = shard.get_mut(&handle)?;
    entry.references = entry.references.checked_sub(1)?;
    match entry {
        Entry {
            references: 1.., ..
        } => None,
        Entry {
            object: Object::Queue(_),
            ..
        } => Some(entry.object.clone()),
        _ => shard
            .remove(&handle)
            .map(|entry| entry.object)
            .inspect(|object| tell_freed(layer, handle, object)),
    }
}

/// Takes back a [`release`] that the driver refused.
#[cold]
pub fn unrelease(layer: &Layer, handle: usize, last: Option<Object>) {
    match last {
        Some(Object::Memory(memory)) => {
            add(layer, handle, Object::memory(memory.kind, memory.size))
        }
        Some(object) => add(layer, handle, object),
        None => retain(handle),
    }
}

#[inline]
pub fn find<T>(handle: usize, pick: impl FnOnce(&Object) -> Option<T>) -> Option<T> {
    pick(&shard(handle).get(&handle)?.object)
}

#[inline]
pub fn queue(handle: usize) -> Option<Arc<Queue>> {
    find(handle, |object| match object {
        Object::Queue(queue) => Some(queue.clone()),
        _ => None,
    })
}

#[inline]
pub fn queue_of_event(handle: usize) -> Option<QueueRef> {
    find(handle, |object| match object {
        Object::Event(queue) => queue.clone().map(QueueRef::new),
        _ => None,
    })
}

pub fn unreleased() -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::new();
    for shard in SHARDS.iter().filter_map(|shard| lock_patiently(&shard.0)) {
        for entry in shard.values().filter(|entry| entry.references > 0) {
            *counts.entry(entry.object.kind()).or_default() += 1;
        }
    }
    counts
        .into_iter()
        .map(|(kind, count)| (kind.to_owned(), count))
        .collect()
}

/// Tells a new viewer of the memory that was allocated before it came.
pub fn tell_of_memory(layer: &Layer) {
    for shard in &SHARDS {
        for (&handle, entry) in lock(&shard.0).iter_mut() {
            if let Object::Memory(memory) = &mut entry.object {
                tell_allocated(layer, handle, memory);
            }
        }
    }
}

fn tell_allocated(layer: &Layer, handle: usize, memory: &mut Memory) {
    let viewer = layer.engine.client.connection();
    if let Some(live) = layer
        .live
        .as_ref()
        .filter(|_| memory.size > 0 && viewer.is_some() && viewer != memory.told)
    {
        live.allocated(handle, memory.size);
        // Asked again: a viewer that hears of one address twice ends its capture.
        memory.told = layer.engine.client.connection();
    }
}

#[inline]
fn tell_freed(layer: &Layer, handle: usize, object: &Object) {
    if let (
        Object::Memory(Memory {
            told: told @ Some(_),
            ..
        }),
        Some(live),
    ) = (object, &layer.live)
        && *told == layer.engine.client.connection()
    {
        live.freed(handle);
    }
}
