//! Puts finished commands on the host's clock, and hands them on in the order in which they came.

use std::collections::VecDeque;

use os::locks::lock;
use record::time::{DeviceTime, HostTime, MICROSECOND, MILLISECOND, Span};
use record::{Fault, Timing};

use crate::asking::{Answer, Times, queued};
use crate::clock::{Sample, Shortcut, Stamps, leeway};
use crate::device::Device;
use crate::device_clock::{DeviceClock, Enqueued, LONGEST_CALL, Patience};
use crate::driver::Event;

/// Of the commands that agree with the clock, one in this time is a sample for it, and so is each
/// that was enqueued more quickly than that one.
const SAMPLE_INTERVAL: i64 = 10 * MILLISECOND;
const LARGEST_CORRECTION: i64 = 2 * MILLISECOND;
/// What a good fit may put a command's end after the moment when it was seen finished.
const FIT_TOLERANCE: i64 = 10 * MICROSECOND;
/// A command that seems to have waited this much longer than it can have has its QUEUED on another clock.
const WAIT_TOLERANCE: i64 = 2 * MILLISECOND;

/// A command that is over, with the tag that it was given.
#[derive(Clone, Copy, Debug)]
pub struct Finished<T> {
    pub tag: T,
    pub enqueued: HostTime,
    pub timing: Result<Timing, Fault>,
}

#[derive(Debug)]
struct Reading<T> {
    tag: T,
    enqueued: Enqueued,
    answer: Answer,
    is_marker: bool,
    /// When it was known to be over.
    seen: HostTime,
}

impl<T> Reading<T> {
    fn stamps(&self, Times { start, end, .. }: Times) -> Stamps {
        Stamps {
            start,
            end,
            not_before: self.enqueued.time(),
            not_after: self.seen,
        }
    }
}

#[derive(Debug)]
pub struct Locator<T> {
    /// The first may be waiting for a newer sample of the clock, and all others wait behind it.
    readings: VecDeque<Reading<T>>,
    samples: Vec<Sample>,
    /// Of the first command that was held back, since the last samples were handed on.
    late_sample: Option<Sample>,
    /// When the interval's first sample was enqueued, and how long its quickest one took.
    sampled: (HostTime, u32),
    shortcut: Shortcut,
    shortcut_taken: HostTime,
    rate_error: f32,
    /// Where the last command ended on both clocks.
    last_end: Option<(DeviceTime, HostTime)>,
    pub is_in_order: bool,
    /// When a command was last seen finished, and its END.
    pub seen: (HostTime, Option<DeviceTime>),
    pub finished: Vec<Finished<T>>,
    /// What has been found out about the device's stamps that the user should hear.
    pub warnings: Vec<String>,
}

impl<T> Locator<T> {
    pub fn new() -> Self {
        Self {
            readings: VecDeque::new(),
            samples: Vec::new(),
            late_sample: None,
            sampled: Default::default(),
            shortcut: Shortcut::default(),
            shortcut_taken: HostTime::default(),
            rate_error: 0.0,
            last_end: None,
            is_in_order: false,
            seen: Default::default(),
            finished: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn is_waiting(&self) -> bool {
        !self.readings.is_empty()
    }

    pub fn forget(&mut self, is_unwanted: impl Fn(&T) -> bool) {
        self.readings.retain(|reading| !is_unwanted(&reading.tag));
    }

    /// Those that still wait with these times get the `fault` instead, and with `last_too` the last one added.
    pub fn reject(&mut self, times: Times, fault: Fault, last_too: bool) {
        if last_too
            && self.readings.is_empty()
            && let Some(last) = self.finished.last_mut()
        {
            last.timing = Err(fault);
        }
        let is_same = |its: Times| (its.start, its.end) == (times.start, times.end);
        let newest_first = self.readings.iter_mut().rev();
        for reading in newest_first.take_while(|reading| reading.answer.is_ok_and(is_same)) {
            reading.answer = Err(fault);
        }
    }

    pub fn trim(&mut self) {
        self.readings.shrink_to(256);
        self.finished.shrink_to(256);
    }

    /// The newest of some commands was over by `seen`.
    pub fn note_seen(&mut self, device: &Device, seen: HostTime, end: Option<DeviceTime>) {
        self.seen = (seen, end);
        if self.seen.0 - self.shortcut_taken > MILLISECOND {
            self.take_shortcut(&lock(&device.clock));
        }
    }

    #[inline(always)]
    pub fn add(&mut self, event: &Event, tag: T, enqueued: Enqueued, answer: Answer) {
        // A command beside the newest may have ended since that was seen finished.
        if answer.is_ok_and(|times| Some(times.end) > self.seen.1) {
            self.seen = (os::now(), answer.ok().map(|times| times.end));
        }
        let mut reading = Reading {
            tag,
            enqueued,
            answer,
            is_marker: false,
            seen: self.seen.0,
        };
        if let Ok(mut times) = answer {
            let stamps = reading.stamps(times);
            let span = self.shortcut.extrapolate(stamps);
            // The later END, by which this one counts as over then, may be false.
            if span.is_none() && Some(times.end) < self.seen.1 {
                reading.seen = os::now();
            }
            if span.is_none() || !matches!(enqueued, Enqueued::After(_)) {
                times.queued = times.queued.or_else(|| queued(event));
                self.sample(enqueued, times.queued, span);
                reading.answer = Ok(times);
                reading.is_marker =
                    span.is_none() && times.queued > Some(times.start) && event.is_marker();
            }
            let is_next = self.readings.is_empty() && self.samples.is_empty();
            if let Some(span) = span.filter(|_| is_next && self.shortcut.is_sure_of(stamps)) {
                return self.finish(reading, Ok((times, span)));
            }
        }
        self.readings.push_back(reading);
    }

    /// A QUEUED stamp is read inside its enqueue call.
    fn sample(&mut self, enqueued: Enqueued, stamp: Option<DeviceTime>, span: Option<Span>) {
        if let (Enqueued::HeldBack(earliest), Some(stamp)) = (enqueued, stamp) {
            self.late_sample.get_or_insert(Sample {
                stamp,
                earliest,
                latest: self.seen.0,
            });
        }
        let (
            Enqueued::During(earliest, call_ns @ ..=LONGEST_CALL)
            | Enqueued::Around(earliest, call_ns @ ..=LONGEST_CALL),
            Some(stamp),
        ) = (enqueued, stamp)
        else {
            return;
        };
        let latest = earliest + i64::from(call_ns);
        let call = earliest - Span::SLACK..=latest + Span::SLACK;
        let agrees = span.is_some_and(|span| call.contains(&(HostTime(stamp.0) + span.offset)));
        if earliest - self.sampled.0 > SAMPLE_INTERVAL {
            self.sampled = (earliest, u32::MAX);
        }
        if !agrees || call_ns < self.sampled.1 {
            self.sampled.1 = self.sampled.1.min(call_ns);
            self.samples.push(Sample {
                stamp,
                earliest,
                latest,
            });
        }
    }

    /// Locates up to `limit` readings. Those seen before `overdue` wait for no newer sample, and
    /// unless `more_may_come`, none waits for further commands.
    pub fn locate(
        &mut self,
        device: &Device,
        overdue: HostTime,
        more_may_come: bool,
        limit: usize,
    ) {
        let mut clock = lock(&device.clock);
        // If only one user event was set since its call, that is the one for which its stamp has waited.
        let [last, before] = clock.openings;
        let late = self
            .late_sample
            .take()
            .filter(|its| before < its.earliest && (its.earliest..=its.latest).contains(&last));
        self.samples.extend(late.map(|its| Sample {
            earliest: last,
            ..its
        }));
        clock.observe_all(&mut self.samples);
        if let (seen, Some(end)) = self.seen {
            clock.observe_end(end, seen);
        }
        self.take_shortcut(&clock);
        while self.finished.len() < limit
            && let Some(reading) = self.readings.pop_front()
        {
            let (may_wait, has_probe) = (reading.seen >= overdue, device.has_probe());
            let patience = Patience {
                for_probes: may_wait && has_probe,
                for_commands: may_wait && !has_probe && more_may_come,
                for_unit: overdue < HostTime(i64::MAX),
            };
            let located = match reading.answer {
                Ok(times) => match self.shortcut.locate(reading.stamps(times)) {
                    Some(span) if has_probe || !self.finished.is_empty() => Some(Ok((times, span))),
                    _ => {
                        let Reading { enqueued, seen, .. } = reading;
                        let located = clock.locate(times, enqueued, self.last_end, seen, patience);
                        located.inspect(|_| self.shortcut = clock.shortcut())
                    }
                },
                Err(fault) => Some(Err(fault)),
            };
            match located {
                Some(Err(Fault::ImpossibleTimes)) if reading.is_marker => {
                    self.finish(reading, Err(Fault::UntimedMarker))
                }
                Some(located) => self.finish(reading, located),
                None => {
                    self.readings.push_front(reading);
                    break;
                }
            }
        }
        self.warnings.append(&mut clock.warnings);
    }

    #[inline(always)]
    fn finish(&mut self, reading: Reading<T>, located: Result<(Times, Span), Fault>) {
        let timing = located.map(|(Times { queued, start, end }, mut span)| {
            span = self.before_the_newest(span, end, reading.enqueued.time());
            if self.is_in_order {
                span = self.after_the_last(span, start, reading.seen);
            }
            self.last_end = Some((end, span.end));
            let longest_wait = (span.start - reading.enqueued.time() + WAIT_TOLERANCE).max(0);
            let waited = queued.map(|queued| start - queued);
            let waited = waited.filter(|waited| (0..=longest_wait).contains(waited));
            Timing {
                duration_ns: (end - start) as u64,
                waited_ns: waited.map(|waited| waited as u64),
                overlap_ns: 0,
                span,
                rate_error: self.rate_error,
            }
        });
        self.finished.push(Finished {
            tag: reading.tag,
            enqueued: reading.enqueued.time(),
            timing,
        });
    }

    /// An offset that would end the newest command after it was seen finished is too high for the
    /// earlier ones too, although they fit their own windows. A far larger excess is a false END.
    #[inline(always)]
    fn before_the_newest(&self, span: Span, end: DeviceTime, enqueued: HostTime) -> Span {
        let (seen, Some(newest)) = self.seen else {
            return span;
        };
        let later = newest - end;
        // The device's clock may run a thousandth fast.
        match span.end + (later - later / 1024) - seen {
            excess @ FIT_TOLERANCE..=LARGEST_CORRECTION if later > 0 => {
                span.shifted(-excess.min(span.start - enqueued).max(0))
            }
            _ => span,
        }
    }

    /// A correction of the clock must not make commands overlap that did not.
    #[inline(always)]
    fn after_the_last(&self, span: Span, start: DeviceTime, seen: HostTime) -> Span {
        let earlier = self.last_end.filter(|&(end, _)| end <= start);
        match earlier.map(|(_, ended)| ended - span.start) {
            Some(overlap @ 1..=LARGEST_CORRECTION) => {
                let span = span.shifted(overlap);
                span.shortened((span.end - seen).clamp(0, leeway(span.length())))
            }
            _ => span,
        }
    }

    fn take_shortcut(&mut self, clock: &DeviceClock) {
        (self.shortcut, self.shortcut_taken) = (clock.shortcut(), self.seen.0);
        self.rate_error = clock.rate_error();
    }
}
