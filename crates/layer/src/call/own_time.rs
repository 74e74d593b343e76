//! The time that a call spends in our code, which must not be taken for the program's.

use std::cell::Cell;

use os::now;
use record::time::HostTime;
use record::{Record, Role, Tracing};

use super::{Call, Recorded};
use crate::boundary::guarded;
use crate::layer::Layer;
use crate::threads::Thread;

/// Less time than this is not worth a record, and is left to the meter.
const NOTICEABLE_NS: u64 = 5_000;
/// A wait that is shorter has found its queue idle.
const IDLE_WAIT_NS: u64 = 3_000;

pub struct OwnTime {
    /// When the call came to us, if the meter measures it.
    entered: Option<HostTime>,
    /// How much has records of its own.
    recorded_ns: Cell<u64>,
    /// We may have taken noticeable time since the driver returned.
    has_slow_work: Cell<bool>,
}

impl OwnTime {
    #[inline(always)]
    pub fn begin(thread: &Thread) -> Self {
        Self {
            entered: thread.meter.count_call().then(now),
            recorded_ns: Cell::new(0),
            has_slow_work: Cell::new(false),
        }
    }

    #[inline(always)]
    pub fn is_measured(&self) -> bool {
        self.entered.is_some()
    }
}

impl Call {
    /// Runs work that may take long, before the call goes to the driver.
    #[inline(always)]
    pub fn as_overhead<T: Default>(&self, work: impl FnOnce() -> T) -> T {
        guarded(|| {
            let (began, result) = (now(), work());
            self.record_overhead(began, now());
            result
        })
    }

    /// For work that may take long, after the driver has returned.
    #[inline(always)]
    pub fn note_slow_work(&self) {
        self.own_time.has_slow_work.set(true);
    }

    /// We have worked inside a wait until then. That was no wait if the driver then had nothing to wait for.
    #[inline]
    pub fn note_work_in_wait(&mut self, until: HostTime) {
        if until.since(self.began) >= NOTICEABLE_NS && self.returned.since(until) < IDLE_WAIT_NS {
            guarded(|| self.record_overhead(self.began, until));
            self.began = until;
        }
    }

    #[inline(always)]
    pub(super) fn end_own_time(&self, has_waited: bool) {
        if self.own_time.has_slow_work.get() && self.returned != HostTime::default() {
            self.record_overhead(self.returned, now());
        }
        if let Some(entered) = self.own_time.entered {
            let measurement = Measurement {
                entered,
                others_ns: self.returned.since(self.began) + self.own_time.recorded_ns.get(),
                is_counted: !matches!(self.recorded, Recorded::InFull),
                may_be_hidden: self.function.about.role == Role::Enqueues && !has_waited,
            };
            read_meter(self.layer, self.thread, measurement);
        }
    }

    #[inline]
    fn record_overhead(&self, began: HostTime, ended: HostTime) {
        if let ns @ NOTICEABLE_NS.. = ended.since(began) {
            self.own_time.recorded_ns.update(|before| before + ns);
            self.layer.sampling.note_overhead(ns);
            let zones = self.thread.zones(None).map(|zones| &**zones);
            self.thread.emit(&Record::Tracing(&Tracing {
                began,
                ended,
                zones,
            }));
        }
    }
}

/// Of a call that is about to return.
pub(super) struct Measurement {
    pub entered: HostTime,
    /// The driver's time, and ours that has records of its own.
    pub others_ns: u64,
    /// It would have read no clock otherwise.
    pub is_counted: bool,
    pub may_be_hidden: bool,
}

#[cold]
pub(super) fn read_meter(layer: &Layer, thread: &Thread, call: Measurement) {
    let (ended, again) = (now(), now());
    let others_ns = call.others_ns + 3 * again.since(ended) * u64::from(call.is_counted);
    // Anything longer is the scheduler's doing, and must not stand for other calls.
    let own_ns = ended.since(call.entered).saturating_sub(others_ns);
    let own_ns = own_ns.min(NOTICEABLE_NS);
    let zones = thread.zones(None).map(|zones| &**zones);
    let cost = thread.meter.read(ended, own_ns, call.may_be_hidden, zones);
    layer.sampling.note_overhead(cost.own_ns);
    thread.emit(&Record::Cost(&cost));
}
