//! The program's threads. Each has a stream of records, and that of an ended one passes to a new one.

mod meter;
mod thread;
mod usage;

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use live::view::{ThreadView, View};
use log::Lines;
use os::locks::{lock, lock_patiently, try_lock};
use os::threads::ByThread;
use record::Record;
use recording::channel::Sender;

use crate::zones::ZoneNames;
pub use thread::Thread;

/// A thread takes this many ids of commands and zones at a time.
const IDS: u64 = 1 << 10;

pub struct Threads {
    sender: Sender,
    view: Option<&'static View>,
    log: Option<Lines>,
    all: Mutex<ByThread<&'static Thread>>,
    next_id: AtomicU64,
    pub zone_names: &'static ZoneNames,
}

thread_local! {
    static CURRENT: Cell<Option<&'static Thread>> = const { Cell::new(None) };
}

impl Threads {
    pub fn new(sender: Sender, view: Option<&'static View>, log: Option<Lines>) -> Self {
        Self {
            sender,
            view,
            log,
            all: Mutex::default(),
            next_id: IDS.into(),
            zone_names: Box::leak(Box::default()),
        }
    }

    /// Unless this is the calling thread's first call.
    #[inline(always)]
    pub fn known(&self) -> Option<&'static Thread> {
        CURRENT.get()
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
        let new = || Thread::new(&self.sender, self.view, self.log.clone(), self.zone_names);
        let is_free = |thread: &mut &Thread| {
            try_lock(&thread.state).is_some_and(|state| !state.is_inside_zone())
                && thread.log.iter().all(|log| try_lock(log).is_some())
        };
        os::uninterrupted(|| {
            let mut all = lock(&self.all);
            let index = all.add(life, is_free, |_| Box::leak(Box::new(new())));
            let thread = all.0[index].1;
            drop(all);
            CURRENT.set(Some(thread));
            thread.slot.leave();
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

    /// The one that has this zone open, which is most likely the `current` one.
    pub fn with_zone(&self, current: &'static Thread, zone: u64) -> Option<&'static Thread> {
        let has_it =
            |thread: &&Thread| thread.has_zones.load(Relaxed) && thread.state().zones.has(zone);
        let among_all = || self.all().into_iter().find(has_it);
        Some(current).filter(has_it).or_else(among_all)
    }

    pub fn end_all_zones(&self) {
        self.all().into_iter().for_each(Thread::end_zones);
    }

    /// Ends the calling thread's CPU zones, since it has called `exit`.
    pub fn leave_calls(&self) {
        if let Some(mut state) = lock_patiently(&self.current().state) {
            state.view.as_mut().map(ThreadView::leave_calls);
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

/// Call it after a call, so that the collector does not sleep through its commands.
#[inline(always)]
pub fn note_work() {
    os::background::WORK.notify();
}

/// For a forked child, whose one thread has its parent's state.
pub fn forget_current() {
    CURRENT.set(None);
}

/// What the thread still does, in its last moments or the process's, gets a stream of its own.
pub fn end_current() {
    // A signal handler may have called `exit` inside a call, with the state locked.
    let is_safe = || !os::is_forked() && !os::termination::is_inside_call();
    if let Some(thread) = CURRENT.take().filter(|_| is_safe()) {
        os::uninterrupted(|| {
            thread.end_zones();
            thread
                .usage
                .read_last()
                .inspect(|&usage| thread.emit(&Record::Usage(usage)));
            thread.emit(&Record::ThreadEnded);
            note_work();
        });
    }
}
