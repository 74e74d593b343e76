//! Hands each record to the consumers of the thread that made it. An ended thread's pass to a new one.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use analysis::Tally;
use os::locks::{lock, lock_patiently, try_lock};
use os::threads::ByThread;
use record::{Consumer, Record, Timed};

use crate::consumers::{InFiles, InMemory, Outputs};
use crate::sampling::Samplers;

/// A thread takes this many command ids at a time.
const IDS: u64 = 1 << 10;

pub struct Threads {
    outputs: &'static Outputs,
    all: Mutex<ByThread<&'static Thread>>,
    next_id: AtomicU64,
}

/// Neither lock is held across a call into the driver. Only the thread itself writes the atomics.
#[repr(align(128))]
pub struct Thread {
    state: Mutex<State>,
    files: Option<Mutex<InFiles>>,
    next_id: AtomicU64,
    /// How many commands it has submitted, but for those that were only counted.
    pub commands: AtomicU64,
    /// The event that its last call, a poll, was waiting for: 0 if it was no poll, 1 if none.
    pub awaited: AtomicUsize,
}

pub struct State {
    pub consumers: InMemory,
    pub samplers: Samplers,
}

thread_local! {
    static CURRENT: Cell<Option<&'static Thread>> = const { Cell::new(None) };
}

impl Threads {
    pub fn new(outputs: &'static Outputs) -> Self {
        Self {
            outputs,
            all: Mutex::default(),
            next_id: IDS.into(),
        }
    }

    /// A thread's first call must hold no lock.
    #[inline]
    pub fn current(&self) -> &'static Thread {
        CURRENT.get().unwrap_or_else(|| self.adopt())
    }

    #[cold]
    fn adopt(&self) -> &'static Thread {
        os::threads::at_exit(end_current);
        let (life, (id, name)) = (os::threads::Thread::current(), os::this_thread());
        let new = |_| &*Box::leak(Box::new(Thread::new(self.outputs)));
        let is_free = |thread: &mut &Thread| {
            try_lock(&thread.state).is_some_and(|state| !state.is_inside_zone())
                && thread
                    .files
                    .as_ref()
                    .is_none_or(|files| try_lock(files).is_some())
        };
        os::uninterrupted(|| {
            let mut all = lock(&self.all);
            let index = all.add(life, is_free, new);
            let thread = all.0[index].1;
            drop(all);
            CURRENT.set(Some(thread));
            thread.emit(&Record::Thread(id, &name));
            thread
        })
    }

    #[inline]
    pub fn new_command_id(&self, thread: &Thread) -> u64 {
        let id = match thread.next_id.load(Relaxed) {
            id if id.is_multiple_of(IDS) => self.next_id.fetch_add(IDS, Relaxed),
            id => id,
        };
        thread.next_id.store(id + 1, Relaxed);
        id
    }

    fn all(&self) -> Vec<&'static Thread> {
        os::uninterrupted(|| lock(&self.all).values().copied().collect())
    }

    /// Moves every thread's figures into `total`. False if one could not be had: a signal handler
    /// that never returns may have interrupted it.
    pub fn gather(&self, total: &mut Tally, is_last: bool) -> bool {
        let mut gather = |thread: &Thread| {
            let State {
                consumers,
                samplers,
            } = &mut *lock_patiently(&thread.state)?;
            samplers.tell_counted(consumers);
            consumers.tally.move_into(total);
            is_last.then(|| consumers.stop_recording());
            Some(())
        };
        self.all()
            .into_iter()
            .filter(|thread| gather(thread).is_none())
            .count()
            == 0
    }

    pub fn flush_timeline(&self, is_last: bool) {
        for files in self
            .all()
            .into_iter()
            .filter_map(|thread| thread.files.as_ref())
        {
            let mut files = if is_last {
                lock_patiently(files)
            } else {
                try_lock(files)
            };
            if let Some(timeline) = files.as_mut().and_then(|files| files.timeline.as_mut()) {
                if is_last {
                    timeline.finish()
                } else {
                    timeline.flush()
                }
            }
        }
    }

    pub fn any_is_inside_zone(&self) -> bool {
        self.all()
            .iter()
            .any(|thread| try_lock(&thread.state).is_none_or(|state| state.is_inside_zone()))
    }
}

/// For a forked child, whose one thread has its parent's state.
pub fn forget_current() {
    CURRENT.set(None);
}

/// What the thread still does, in its last moments or the process's, gets consumers of its own.
pub fn end_current() {
    // A signal handler may have called `exit` inside a call, with the state locked.
    if let Some(thread) = CURRENT
        .take()
        .filter(|_| !os::is_forked() && !os::termination::is_inside_call())
    {
        os::uninterrupted(|| thread.emit(&Record::ThreadEnded));
    }
}

impl Thread {
    fn new(outputs: &'static Outputs) -> Self {
        let state = State {
            consumers: InMemory::new(outputs),
            samplers: Samplers::default(),
        };
        let (next_id, commands, awaited) = Default::default();
        Self {
            state: Mutex::new(state),
            files: InFiles::new(outputs).map(Mutex::new),
            next_id,
            commands,
            awaited,
        }
    }

    #[inline(always)]
    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    #[inline(always)]
    pub fn emit(&self, record: &Record<'_>) {
        self.state().consumers.consume(record);
        if let Some(files) = &self.files {
            lock(files).consume(record);
        }
    }

    #[inline]
    pub fn emit_timed<'a>(&self, commands: impl Iterator<Item = Timed<'a>> + Clone) {
        let mut state = self.state();
        commands
            .clone()
            .for_each(|command| state.consumers.consume(&Record::Timed(&command)));
        state.consumers.pause();
        drop(state);
        if let Some(mut files) = self.files.as_ref().map(lock) {
            commands.for_each(|command| files.consume(&Record::Timed(&command)));
        }
    }
}

impl State {
    fn is_inside_zone(&self) -> bool {
        self.consumers
            .view
            .as_ref()
            .is_some_and(|view| view.is_inside_zone())
    }
}
