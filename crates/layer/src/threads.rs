//! What the layer keeps for each thread. An ended thread's is handed to the next new one.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use tracy_opencl::__layer::{HostTime, guarded, lock, lock_patiently};

use crate::layer::Layer;
use crate::polls::{self, Polls};
use crate::tallies::Tallies;

/// A thread writes its part of the timeline once it is this large.
const FLUSH_AT: usize = 64 * 1024;

static ALL: Mutex<Vec<&'static Thread>> = Mutex::new(Vec::new());
static FREE: Mutex<Vec<&'static Thread>> = Mutex::new(Vec::new());

#[derive(Default)]
#[repr(align(128))]
pub struct Thread {
    /// Never held across a call into the driver or the engine.
    pub state: Mutex<State>,
    /// How many OpenCL calls it is inside: a callback may make further ones. Only it writes this.
    depth: AtomicU32,
    has_polls: AtomicBool,
}

#[derive(Default)]
pub struct State {
    /// The kernel's id for the thread.
    pub id: u32,
    pub is_named_in_timeline: bool,
    pub tallies: Tallies,
    /// How many commands it has enqueued, but for unclocked ones.
    pub commands: u64,
    pub timeline: Vec<u8>,
    /// Reused for each call's text.
    pub text: String,
    /// Reused for each line of the log.
    pub line: Vec<u8>,
    pub polls: Polls,
    pub random: fastrand::Rng,
    pub last_plotted: HostTime,
}

struct HandsBack;

impl Drop for HandsBack {
    fn drop(&mut self) {
        guarded(|| {
            let (layer, thread) = (Layer::if_started()?, CURRENT.take()?);
            // A signal handler has called `exit` inside a call, perhaps with the state locked.
            // The rest of the exit gets a state of its own.
            if thread.depth() > 0 {
                return None;
            }
            polls::end_run(layer, thread);
            lock(&FREE).push(thread);
            Some(())
        });
    }
}

thread_local! {
    static CURRENT: Cell<Option<&'static Thread>> = const { Cell::new(None) };
    static HANDS_BACK: HandsBack = const { HandsBack };
}

impl Thread {
    #[inline]
    pub fn current() -> &'static Self {
        CURRENT.get().unwrap_or_else(Self::adopt)
    }

    pub fn is_inside_call() -> bool {
        CURRENT.get().is_some_and(|thread| thread.depth() > 0)
    }

    #[inline]
    pub fn depth(&self) -> u32 {
        self.depth.load(Relaxed)
    }

    #[inline]
    pub fn set_depth(&self, depth: u32) {
        self.depth.store(depth, Relaxed);
    }

    /// Whether it has been polling since its last other call.
    #[inline]
    pub fn has_polls(&self) -> bool {
        self.has_polls.load(Relaxed)
    }

    pub fn set_has_polls(&self, has_polls: bool) {
        self.has_polls.store(has_polls, Relaxed);
    }

    #[cold]
    fn adopt() -> &'static Self {
        let reused = lock(&FREE).pop();
        let thread = reused.unwrap_or_else(|| {
            let thread = Box::leak(Box::default());
            lock(&ALL).push(thread);
            thread
        });
        let mut state = lock(&thread.state);
        // SAFETY: `gettid` has no preconditions.
        (state.id, state.is_named_in_timeline) = (unsafe { libc::gettid() } as u32, false);
        CURRENT.set(Some(thread));
        // It fails in a thread's last moments, and the state is then simply not reused.
        let _ = HANDS_BACK.try_with(|_| ());
        thread
    }
}

impl State {
    #[inline]
    pub fn flush_timeline_if_full(&mut self, layer: &Layer) {
        if self.timeline.len() >= FLUSH_AT {
            self.flush_timeline(layer);
        }
    }

    pub fn flush_timeline(&mut self, layer: &Layer) {
        if let Some(timeline) = layer
            .timeline
            .as_ref()
            .filter(|_| !self.timeline.is_empty())
        {
            timeline.flush(&mut self.timeline);
        }
    }
}

pub fn for_each(mut visit: impl FnMut(&mut State)) {
    for mut state in all()
        .into_iter()
        .filter_map(|thread| lock_patiently(&thread.state))
    {
        visit(&mut state);
    }
}

/// Whether some thread has a CPU zone open.
pub fn any_is_inside_zone() -> bool {
    all()
        .iter()
        .any(|thread| thread.depth() > 0 || thread.has_polls())
}

fn all() -> Vec<&'static Thread> {
    lock_patiently(&ALL)
        .map(|all| all.clone())
        .unwrap_or_default()
}
