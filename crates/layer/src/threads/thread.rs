//! One thread's records, on their way out.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use live::view::{ThreadView, View};
use log::Lines;
use os::locks::{lock, lock_patiently};
use record::{Consumer, Opening, Record, Timed};
use recording::channel::{CallSlot, Sender, ThreadSender};

use super::meter::Meter;
use super::usage::UsageMeter;
use crate::sampling::ThreadSampling;
use crate::zones::{Nested, OpenZones, ZoneNames};

/// No lock is held across a call into the driver. But for those of its zones, only the thread itself writes the atomics.
#[repr(align(128))]
pub struct Thread {
    pub(super) state: Mutex<State>,
    /// The log on stderr, and its line. A pipe may hold it up, and must hold up nothing else.
    pub(super) log: Option<Mutex<(Lines, Vec<u8>)>>,
    pub(super) next_id: AtomicU64,
    pub slot: CallSlot,
    /// How many commands it has submitted, but for those that were only counted.
    pub commands: AtomicU64,
    /// The event that its last call, a poll, was waiting for: 0 if it was no poll, 1 if none.
    pub awaited: AtomicUsize,
    pub has_zones: AtomicBool,
    pub meter: Meter,
    pub usage: UsageMeter,
    pub sampling: ThreadSampling,
    zone_names: &'static ZoneNames,
}

pub struct State {
    pub stream: ThreadSender,
    pub(super) view: Option<ThreadView>,
    pub zones: OpenZones,
}

impl Thread {
    pub(super) fn new(
        sender: &Sender,
        view: Option<&'static View>,
        log: Option<Lines>,
        zone_names: &'static ZoneNames,
    ) -> Self {
        let (stream, slot) = sender.thread();
        let (next_id, commands, awaited, has_zones, meter, usage, sampling) = Default::default();
        Self {
            state: Mutex::new(State {
                stream,
                view: view.map(ThreadView::new),
                zones: OpenZones::default(),
            }),
            log: log.map(|lines| Mutex::new((lines, Vec::new()))),
            next_id,
            slot,
            commands,
            awaited,
            has_zones,
            meter,
            usage,
            sampling,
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
        self.state().consume(record);
        self.log(record);
    }

    /// For what the reader has sent back, and has in the recording already.
    pub fn show(&self, record: &Record<'_>) {
        self.state().view.consume(record);
    }

    /// There must be some.
    #[inline]
    pub fn emit_timed<'a>(&self, commands: impl Iterator<Item = Timed<'a>>, is_again: bool) {
        let mut state = self.state();
        for command in commands {
            let record = match is_again {
                true => Record::TimedAgain(&command),
                false => Record::Timed(&command),
            };
            state.view.consume(&record);
            state.stream.add(&record);
        }
        state.stream.send();
        state.view.pause();
    }

    pub fn pause(&self) {
        self.state().view.pause();
    }

    #[inline(always)]
    fn log(&self, record: &Record<'_>) {
        #[cold]
        fn write(log: &Mutex<(Lines, Vec<u8>)>, record: &Record<'_>) {
            let (lines, line) = &mut *lock(log);
            lines.add(record, line);
            if !line.is_empty() {
                let _ = os::write_stderr(line);
                line.clear();
            }
        }
        self.log.as_ref().inspect(|log| write(log, record));
    }

    /// False if it is nested too deeply.
    pub fn open_zone(&self, zone: &Opening) -> bool {
        let mut state = self.state();
        let is_open = (state.zones).open(self.zone_names, zone, self.commands.load(Relaxed));
        if is_open {
            self.has_zones.store(true, Relaxed);
            state.consume(&Record::Opening(zone));
        }
        is_open
    }

    pub fn end_zone(&self, zone: u64, is_elsewhere: bool) {
        let mut state = self.state();
        let Some(zone) = state.zones.end(self.zone_names, zone, is_elsewhere) else {
            return;
        };
        self.has_zones.store(!state.zones.is_empty(), Relaxed);
        state.consume(&Record::Zone(&zone));
        drop(state);
        self.log(&Record::Zone(&zone));
    }

    pub(super) fn end_zones(&self) {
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
}

impl State {
    pub(super) fn is_inside_zone(&self) -> bool {
        self.view.as_ref().is_some_and(ThreadView::is_inside_zone)
    }
}

impl Consumer for State {
    #[inline(always)]
    fn consume(&mut self, record: &Record<'_>) {
        self.view.consume(record);
        self.stream.consume(record);
    }
}
