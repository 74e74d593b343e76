//! Hands each record to the consumers of the thread that made it. An ended thread's pass to a new one.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use analysis::{Tally, ThreadExcerpt};
use live::view::ThreadView;
use os::locks::{lock, lock_patiently, try_lock};
use os::threads::ByThread;
use record::{Consumer, Function, Opening, Record, Timed};

use crate::consumers::{InFiles, InMemory, Outputs};
use crate::costs::Meter;
use crate::counted_calls::Counter;
use crate::sampling::Samplers;
use crate::zone_names::{Nested, ZoneNames};
use crate::zones::OpenZones;

/// A thread takes this many ids of commands and zones at a time.
const IDS: u64 = 1 << 10;

pub struct Threads {
    outputs: &'static Outputs,
    all: Mutex<ByThread<&'static Thread>>,
    next_id: AtomicU64,
    pub zone_names: &'static ZoneNames,
}

/// Neither lock is held across a call into the driver. But for those of its zones, only the thread itself writes the atomics.
#[repr(align(128))]
pub struct Thread {
    state: Mutex<State>,
    files: Option<Mutex<InFiles>>,
    next_id: AtomicU64,
    /// How many commands it has submitted, but for those that were only counted.
    pub commands: AtomicU64,
    /// The event that its last call, a poll, was waiting for: 0 if it was no poll, 1 if none.
    pub awaited: AtomicUsize,
    pub has_zones: AtomicBool,
    pub meter: Meter,
    /// Of its calls to `clSetKernelArg`.
    pub arguments: Counter,
    zone_names: &'static ZoneNames,
}

pub struct State {
    pub consumers: InMemory,
    pub samplers: Samplers,
    pub zones: OpenZones,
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
            zone_names: Box::leak(Box::default()),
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
        let new = |_| &*Box::leak(Box::new(Thread::new(self.outputs, self.zone_names)));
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
    pub fn new_id(&self, thread: &Thread) -> u64 {
        let id = match thread.next_id.load(Relaxed) {
            id if id.is_multiple_of(IDS) => self.next_id.fetch_add(IDS, Relaxed),
            id => id,
        };
        thread.next_id.store(id + 1, Relaxed);
        id
    }

    pub fn all(&self) -> Vec<&'static Thread> {
        os::uninterrupted(|| lock(&self.all).values().copied().collect())
    }

    /// Moves every thread's figures into `total`. False if one could not be had: a signal handler
    /// that never returns may have interrupted it.
    pub fn gather(&self, total: &mut Tally, is_last: bool) -> bool {
        let mut gather = |thread: &Thread| {
            let State {
                consumers,
                samplers,
                ..
            } = &mut *lock_patiently(&thread.state)?;
            samplers.tell_counted(consumers);
            consumers.analysis.move_into(total, is_last);
            consumers
                .excerpts
                .iter_mut()
                .for_each(ThreadExcerpt::hand_over);
            is_last.then(|| consumers.stop_recording());
            Some(())
        };
        self.all()
            .into_iter()
            .filter(|thread| gather(thread).is_none())
            .count()
            == 0
    }

    pub fn tell_counted(&self) {
        for thread in self.all() {
            let State {
                consumers,
                samplers,
                ..
            } = &mut *thread.state();
            samplers.tell_counted(consumers);
        }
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

    /// The one that has this zone open, which is most likely the `current` one.
    pub fn with_zone(&self, current: &'static Thread, zone: u64) -> Option<&'static Thread> {
        let has_it =
            |thread: &&Thread| thread.has_zones.load(Relaxed) && thread.state().zones.has(zone);
        Some(current)
            .filter(has_it)
            .or_else(|| self.all().into_iter().find(has_it))
    }

    pub fn end_all_zones(&self) {
        self.all().into_iter().for_each(Thread::end_zones);
    }

    /// Ends the calling thread's CPU zones, since it has called `exit`.
    pub fn leave_calls(&self) {
        if let Some(mut state) = lock_patiently(&self.current().state) {
            state.consumers.view.as_mut().map(ThreadView::leave_calls);
        }
    }

    /// Returns once each record that was being handed on has been.
    pub fn wait_for_records(&self) {
        self.all()
            .into_iter()
            .for_each(|thread| drop(lock_patiently(&thread.state)));
    }

    pub fn any_is_inside_zone(&self) -> bool {
        self.all()
            .iter()
            .any(|thread| try_lock(&thread.state).is_none_or(|state| state.is_inside_zone()))
    }
}

/// Call it after making records, so that our threads do not sleep through them.
#[inline(always)]
pub fn note_work() {
    os::background::WORK.ring();
    os::termination::BELL.ring();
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
        os::uninterrupted(|| {
            thread.end_zones();
            thread.emit(&Record::ThreadEnded);
            note_work();
        });
    }
}

impl Thread {
    fn new(outputs: &'static Outputs, zone_names: &'static ZoneNames) -> Self {
        let state = State {
            consumers: InMemory::new(outputs),
            samplers: Samplers::default(),
            zones: OpenZones::default(),
        };
        let (next_id, commands, awaited, has_zones) = Default::default();
        Self {
            state: Mutex::new(state),
            files: InFiles::new(outputs).map(Mutex::new),
            next_id,
            commands,
            awaited,
            has_zones,
            meter: Meter::default(),
            arguments: Counter::default(),
            zone_names,
        }
    }

    /// What tells it from other threads.
    #[inline(always)]
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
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

    /// False if it is nested too deeply.
    pub fn open_zone(&self, zone: &Opening) -> bool {
        let mut state = self.state();
        let is_open = state
            .zones
            .open(self.zone_names, zone, self.commands.load(Relaxed));
        if is_open {
            self.has_zones.store(true, Relaxed);
            state.consumers.consume(&Record::Opening(zone));
        }
        is_open
    }

    pub fn end_zone(&self, zone: u64, is_elsewhere: bool) {
        let mut state = self.state();
        let Some(zone) = state.zones.end(self.zone_names, zone, is_elsewhere) else {
            return;
        };
        self.has_zones.store(!state.zones.is_empty(), Relaxed);
        state.consumers.consume(&Record::Zone(&zone));
        drop(state);
        if let Some(files) = &self.files {
            lock(files).consume(&Record::Zone(&zone));
        }
    }

    fn end_zones(&self) {
        while self.has_zones.load(Relaxed)
            && let Some(zone) =
                lock_patiently(&self.state).and_then(|state| state.zones.innermost())
        {
            self.end_zone(zone, false);
        }
    }

    /// The zones around a call, which submits a command to `queue` if it has one.
    #[inline]
    pub fn zones(&self, queue: Option<u32>) -> Option<Nested> {
        let around = || self.state().zones.around(self.zone_names, queue);
        self.has_zones.load(Relaxed).then(around)?
    }

    pub fn count_next_arguments(&'static self, function: &'static Function, each_ns: u64) {
        let State {
            consumers,
            samplers,
            ..
        } = &mut *self.state();
        samplers.count_next_arguments((&self.arguments, function), each_ns, consumers);
    }

    pub fn pause(&self) {
        self.state().consumers.pause();
    }

    /// `record` is the kind of record that each makes.
    #[inline]
    pub fn emit_timed<'a>(
        &self,
        commands: impl Iterator<Item = Timed<'a>> + Clone,
        record: impl for<'r> Fn(&'r Timed<'a>) -> Record<'r>,
    ) {
        let mut state = self.state();
        commands
            .clone()
            .for_each(|command| state.consumers.consume(&record(&command)));
        state.consumers.pause();
        drop(state);
        if let Some(mut files) = self.files.as_ref().map(lock) {
            commands.for_each(|command| files.consume(&record(&command)));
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
