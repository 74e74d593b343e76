//! Starts the layer at the first OpenCL call, and again in some forked children.

mod collector;
mod ending;
mod forked_python;

use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU32};

use os::{say, termination};
use record::{Function, Role};

use crate::boundary::{ALLOCATOR, guarded};
use crate::layer::{Layer, Surroundings};
use crate::saving::Saver;
use crate::threads::{self, Thread};
use collector::Collector;
use ending::Ending;
pub use ending::release_driver;

/// OpenCL's functions take no argument to find it by. It holds `None` if the layer could not start.
static LIFE: AtomicPtr<OnceLock<Option<Life>>> = AtomicPtr::new(null_mut());

struct Life {
    layer: Layer,
    saver: Option<Box<Saver>>,
    collector: Collector,
    ending: Ending,
    /// The forked child that has said that it is not traced.
    told: AtomicU32,
}

/// `None` where a call of `function` just passes through, as in a forked child.
#[inline(always)]
pub fn find(function: &Function) -> Option<(&'static Layer, &'static Thread)> {
    if is_interrupted() {
        return None;
    }
    let known = running_layer().and_then(|layer| Some((layer, layer.threads.known()?)));
    known.or_else(|| guarded(|| find_first(function)))
}

/// Whether this call comes from a signal handler that has interrupted our own work, as an exit handler's may.
/// It then cannot be recorded, and the summary says that it is incomplete.
#[inline(always)]
pub fn is_interrupted() -> bool {
    let is_busy = os::locks::is_busy();
    if is_busy && let Some(layer) = running_layer() {
        layer.sender.note_unrecorded_call();
    }
    is_busy
}

#[cold]
fn find_first(function: &Function) -> Option<(&'static Layer, &'static Thread)> {
    let life = current().or_else(start)?;
    if os::is_forked() {
        life.tell_of_fork(function);
        return None;
    }
    Some((&life.layer, life.layer.threads.current()))
}

/// For what may come before the first OpenCL call. `None` in a forked child that is not traced.
pub fn start_now() -> Option<&'static Layer> {
    current().or_else(start);
    running_layer()
}

/// False in a forked child that will not start again.
pub fn may_trace() -> bool {
    !os::is_forked() || current().is_none()
}

#[inline(always)]
pub fn running_layer() -> Option<&'static Layer> {
    running().map(|life| &life.layer)
}

/// While saving is off, this is all that a call does for it.
#[inline(always)]
pub fn saver(layer: &Layer) -> Option<&'static Saver> {
    layer.settings.saving.folder.as_ref()?;
    current()?.saver.as_deref()
}

#[inline(always)]
fn running() -> Option<&'static Life> {
    current().filter(|_| !os::is_forked())
}

#[inline(always)]
fn current() -> Option<&'static Life> {
    outcome()?.as_ref()
}

#[inline(always)]
fn outcome() -> Option<&'static Option<Life>> {
    // SAFETY: the pointer is null or from `start`, and is never freed.
    unsafe { LIFE.load(Acquire).as_ref() }?.get()
}

/// A child whose parent has only asked about platforms and devices starts again, at its first call.
extern "C" fn start_again_if_unused() {
    if current().is_none_or(|life| !life.layer.has_objects.load(Relaxed)) {
        LIFE.store(null_mut(), Relaxed);
        threads::forget_current();
    }
}

#[cold]
fn start() -> Option<&'static Life> {
    if let Some(outcome) = outcome() {
        return outcome.as_ref();
    }
    // No thread of ours could start.
    if os::is_too_late() {
        return None;
    }
    ALLOCATOR.prepare_for_fork();
    // These take the dynamic linker's lock, whose holder may be waiting for the layer to start.
    os::watch_for_fork();
    let surroundings = Surroundings::find();
    let mut is_first = false;
    let new = Box::into_raw(Box::default());
    let exchanged = LIFE.compare_exchange(null_mut(), new, AcqRel, Acquire);
    let place = exchanged.err().unwrap_or(new);
    // SAFETY: both are from a box, and only one that no other thread has seen is freed.
    let place: &OnceLock<Option<Life>> = unsafe {
        (place != new).then(|| drop(Box::from_raw(new)));
        &*place
    };
    let life = place.get_or_init(|| {
        is_first = true;
        os::forget_fork();
        os::on_fork_in_child(start_again_if_unused);
        termination::prepare();
        let (collector, ending, told) = Default::default();
        let layer = Layer::start(surroundings)?;
        Some(Life {
            saver: Saver::new(&layer.settings),
            layer,
            collector,
            ending,
            told,
        })
    });
    life.as_ref().inspect(|life| {
        if is_first {
            life.collector.start(&life.layer);
            life.prepare_for_end();
        }
    })
}

impl Life {
    /// A forked child has none of our threads. Say so once, if it does work that we would have traced.
    fn tell_of_fork(&self, function: &Function) {
        let pid = std::process::id();
        if function.role == Role::Enqueues
            && !os::is_too_late()
            && self.told.swap(pid, Relaxed) != pid
        {
            say!("process {pid} is not traced: it was forked after its parent had made a context");
        }
    }
}
