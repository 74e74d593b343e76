//! Each thread's identity, and its quick way to its lanes.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::lane::{Lane, Seat};

const CACHED_CONTEXTS: usize = 16;

/// It has no destructor, so it still works in the program's own thread-exit and `atexit` code.
struct Local {
    thread: Cell<u64>,
    lanes: [Cell<(u64, Option<&'static Lane>)>; CACHED_CONTEXTS],
}

/// Tells other threads whether this one has ended.
#[derive(Clone, Debug, Default)]
pub struct Life(Arc<AtomicBool>);

struct EndsLife(Life);

impl Drop for EndsLife {
    fn drop(&mut self) {
        self.0.0.store(true, Relaxed);
    }
}

thread_local! {
    static LOCAL: Local = const {
        Local { thread: Cell::new(0), lanes: [const { Cell::new((0, None)) }; CACHED_CONTEXTS] }
    };
    static LIFE: EndsLife = EndsLife(Life::default());
}

impl Life {
    pub fn of_this_thread() -> Self {
        LIFE.try_with(|life| life.0.clone()).unwrap_or_default()
    }

    pub fn has_ended(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// A number that no other thread has had.
pub fn this_thread() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    LOCAL.with(|local| {
        if local.thread.get() == 0 {
            local.thread.set(NEXT.fetch_add(1, Relaxed));
        }
        local.thread.get()
    })
}

/// The lane that this thread last had in `context`. It is still its own if it has this seat.
#[inline]
pub fn cached_lane(context: u64) -> Option<(&'static Lane, Seat)> {
    LOCAL.with(
        |local| match local.lanes[context as usize % CACHED_CONTEXTS].get() {
            (cached, Some(lane)) if cached == context => Some((
                lane,
                Seat {
                    context,
                    thread: local.thread.get(),
                },
            )),
            _ => None,
        },
    )
}

pub fn cache_lane(context: u64, lane: &'static Lane) {
    LOCAL.with(|local| local.lanes[context as usize % CACHED_CONTEXTS].set((context, Some(lane))));
}
