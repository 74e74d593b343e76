//! The analysis of one process, and each thread's part of it.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use record::time::HostTime;
use record::{Call, CommandKind, Consumer, Header, Record, Sample};

pub use crate::activity::Scope;
use crate::activity::{Activity, Log, Reading, ThreadLog};
use crate::objects::{Changes, Objects};
use crate::tally::{Conclusions, Tally};

/// A thread hands over its log at this length, if nobody has come for it.
const HANDED_OVER_AT: usize = 4096;
/// The lengths at which [`Analysis::catch_up`] sweeps the log, and at which a thread does so itself.
const SWEPT_AT: usize = 1 << 15;
const OVERDUE_AT: usize = 1 << 18;
const MAX_PEAK_BLOCKS: usize = 100;

/// Its locks are leaves.
#[derive(Debug)]
pub struct Analysis {
    scope: Scope,
    /// Without that, nobody knows when a device was idle.
    times_everything: bool,
    activity: Mutex<Activity>,
    objects: Mutex<Objects>,
    /// Since `objects` last looked.
    has_launched: AtomicBool,
    has_news: AtomicBool,
    /// Otherwise the program goes on after the scope, and may yet use any buffer.
    reaches_the_end: bool,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Analysis {
    pub fn new(header: &Header, scope: Scope) -> Self {
        let (activity, objects, has_launched, has_news) = Default::default();
        Self {
            scope,
            times_everything: header.selection().is_none(),
            activity,
            objects,
            has_launched,
            has_news,
            reaches_the_end: true,
        }
    }

    /// Of what this process does from `began` on.
    pub(crate) fn branch(&self, began: HostTime) -> Self {
        Self {
            scope: Scope {
                began,
                ..Scope::default()
            },
            times_everything: self.times_everything,
            activity: Mutex::default(),
            objects: Mutex::new(self.objects().carried_over()),
            has_launched: false.into(),
            has_news: true.into(),
            reaches_the_end: false,
        }
    }

    /// Spares the program's threads this work. Call it after gathering theirs.
    pub fn catch_up(&self) {
        let mut activity = lock(&self.activity);
        while activity.log.len() >= SWEPT_AT {
            activity.sweep_older_half(&self.scope);
        }
    }

    /// Adds to `tally` what all that has been gathered comes to. `ended` is when the process did.
    pub fn conclude(&self, tally: &mut Tally, ended: Option<HostTime>) {
        if !self.has_news.swap(false, Relaxed) && ended.is_none() {
            return;
        }
        let mut activity = lock(&self.activity).clone();
        let known_until_ns =
            ended.map_or_else(|| activity.known_until(), |ended| self.scope.elapsed(ended));
        activity.sweep_until(&self.scope, known_until_ns);
        let objects = lock(&self.objects);
        let mut peak_blocks: Vec<_> = objects.peak.blocks().collect();
        peak_blocks.sort_by_key(|&(place, bytes, count)| {
            (std::cmp::Reverse(bytes.saturating_mul(count)), place, bytes)
        });
        peak_blocks.truncate(MAX_PEAK_BLOCKS);
        let devices = activity
            .devices
            .iter()
            .map(|(&id, shares)| (id, shares.breakdown()));
        tally.conclusions = Some(Box::new(Conclusions {
            known_until_ns: (ended.is_none() && !self.scope.is_zone).then_some(known_until_ns),
            has_time_axis: !self.scope.is_zone,
            devices: devices.collect(),
            unused_device: self.times_everything.then(|| activity.unused.breakdown()),
            evidence: activity
                .ledger
                .0
                .into_iter()
                .chain(objects.ledger(ended.is_some() && self.reaches_the_end).0)
                .collect(),
            corrected_ns: activity.corrected_ns,
            peak_bytes: objects.peak.highest,
            peak_blocks,
            memory_over_time: objects.peak.series(known_until_ns),
            metrics: activity.counters.entries(),
            first_delays: activity.first_delays,
            counters: activity.counters.by_kernel(),
        }));
    }

    fn take(&self, log: &mut Log) {
        if log.len() > 0 {
            let mut activity = lock(&self.activity);
            activity.log.take_from(log);
            self.has_news.store(true, Relaxed);
            if activity.log.len() >= OVERDUE_AT {
                activity.sweep_older_half(&self.scope);
            }
        }
    }

    fn objects(&self) -> MutexGuard<'_, Objects> {
        let mut objects = lock(&self.objects);
        // A sample makes no record of most launches.
        objects.epoch +=
            u64::from(self.has_launched.swap(false, Relaxed) || !self.times_everything);
        self.has_news.store(true, Relaxed);
        objects
    }

    #[cold]
    fn add_sample(&self, sample: &Sample<'_>) {
        let time = (
            self.scope.elapsed(sample.began),
            self.scope.elapsed(sample.ended),
        );
        if time.0 < time.1 {
            let (mut activity, device) = (lock(&self.activity), sample.device.id);
            activity
                .counters
                .labels
                .entry(device)
                .or_insert_with(|| sample.device.label.clone());
            activity.log.readings.push(Reading {
                device,
                time,
                values: sample.values,
            });
            self.has_news.store(true, Relaxed);
        }
    }
}

#[derive(Debug)]
pub struct ThreadAnalysis<A> {
    analysis: A,
    pub tally: Tally,
    log: ThreadLog,
    /// Those of the call that is under way.
    changes: Changes,
    is_outside: bool,
}

impl<A: Deref<Target = Analysis>> ThreadAnalysis<A> {
    pub fn new(analysis: A) -> Self {
        let (tally, log, changes, is_outside) = Default::default();
        Self {
            analysis,
            tally,
            log,
            changes,
            is_outside,
        }
    }

    /// For a record outside the scope, which still tells what the device and its memory were doing.
    pub fn pass_over(&mut self, record: &Record<'_>) {
        self.is_outside = true;
        self.follow(record, false);
    }

    pub fn hand_over(&mut self) {
        self.analysis.take(&mut self.log.log);
    }

    pub fn move_into(&mut self, total: &mut Tally, is_last: bool) {
        if is_last {
            self.log.finish();
        }
        self.hand_over();
        self.tally.move_into(total);
    }

    #[inline(always)]
    fn follow(&mut self, record: &Record<'_>, counts: bool) {
        match *record {
            Record::Call(call) => self.follow_call(call, counts),
            Record::Made(object) if object.bytes > 0 => self.changes.made = Some(object),
            Record::Released(object) if object.bytes > 0 => self.changes.released.push(object),
            Record::Built(build) if counts => self.analysis.objects().end_build(build),
            Record::Sample(sample) => self.analysis.add_sample(sample),
            _ => {}
        }
        if self.analysis.times_everything {
            self.log.add(&self.analysis.scope, record, counts);
            if self.log.log.len() >= HANDED_OVER_AT {
                self.hand_over();
            }
        }
    }

    #[inline(always)]
    fn follow_call(&mut self, call: &Call<'_>, counts: bool) {
        let (analysis, changes) = (&*self.analysis, &mut self.changes);
        if call
            .command
            .is_some_and(|command| command.name.kind == CommandKind::Kernel)
            && !analysis.has_launched.load(Relaxed)
        {
            analysis.has_launched.store(true, Relaxed);
        }
        let elapsed = || analysis.scope.elapsed(call.returned);
        if counts && std::mem::take(&mut self.is_outside) {
            analysis.objects().peak.note(elapsed());
        }
        changes.has_user_event = call.made.is_some() && call.function.name == "clCreateUserEvent";
        if Objects::follows(call)
            || changes.made.is_some()
            || !changes.released.is_empty()
            || changes.has_user_event
        {
            if call.status == 0 {
                analysis.objects().add(call, changes, counts.then(elapsed));
            }
            changes.made = None;
            changes.released.clear();
        }
    }
}

impl<A: Deref<Target = Analysis>> Consumer for ThreadAnalysis<A> {
    #[inline(always)]
    fn consume(&mut self, record: &Record<'_>) {
        self.tally.consume(record);
        self.follow(record, true);
    }
}
