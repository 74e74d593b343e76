//! Which thread is calling, and what is kept for each.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

/// One of the program's threads, which may have ended.
#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub number: u64,
    has_ended: Arc<AtomicBool>,
}

#[derive(Default)]
struct Life {
    has_ended: Arc<AtomicBool>,
    at_exit: Cell<Option<fn()>>,
}

impl Drop for Life {
    fn drop(&mut self) {
        self.at_exit.get().map(crate::locks::guarded);
        self.has_ended.store(true, Ordering::Release);
    }
}

thread_local! {
    /// It has no destructor, so it still works in the program's own thread-exit and `atexit` code.
    static NUMBER: Cell<u64> = const { Cell::new(0) };
    static LIFE: Life = Life::default();
}

/// Above zero, and no other thread has had it.
#[inline]
pub fn number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    if NUMBER.get() == 0 {
        NUMBER.set(NEXT.fetch_add(1, Ordering::Relaxed));
    }
    NUMBER.get()
}

/// Runs `handler` as the calling thread ends, unless it is ending already. A thread has one.
pub fn at_exit(handler: fn()) {
    let _ = LIFE.try_with(|life| life.at_exit.set(Some(handler)));
}

impl Thread {
    /// A thread's first call takes the dynamic linker's lock, so none of ours may be held.
    pub fn current() -> Self {
        Self {
            number: number(),
            has_ended: LIFE
                .try_with(|life| life.has_ended.clone())
                .unwrap_or_default(),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::Acquire)
    }
}

/// Something for each thread. That of a thread which has ended can pass to a new one.
#[derive(Debug)]
pub struct ByThread<T>(pub Vec<(Thread, T)>);

impl<T> Default for ByThread<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> ByThread<T> {
    /// The index of the thread's newest entry.
    pub fn position(&self, thread: u64) -> Option<usize> {
        self.0.iter().rposition(|(its, _)| its.number == thread)
    }

    /// Gives `thread` the entry of an ended one that `passes_on`, or else a `new` one, and returns its index.
    pub fn add(
        &mut self,
        thread: Thread,
        mut passes_on: impl FnMut(&mut T) -> bool,
        new: impl FnOnce(usize) -> T,
    ) -> usize {
        let mut entries = self.0.iter_mut();
        match entries.position(|(its, entry)| its.has_ended() && passes_on(entry)) {
            Some(index) => {
                self.0[index].0 = thread;
                index
            }
            None => {
                self.0.push((thread, new(self.0.len())));
                self.0.len() - 1
            }
        }
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(_, entry)| entry)
    }
}
