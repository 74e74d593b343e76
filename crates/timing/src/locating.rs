//! Puts finished commands on the host's clock, and hands them on in the order in which they came.

use std::collections::VecDeque;

use os::locks::lock;
use record::time::{DeviceTime, HostTime, MILLISECOND, Span};
use record::{Fault, Timing};

use crate::asking::{Answer, Times, queued};
use crate::clock::{Clock, Located, Sample, Shortcut, Stamps};
use crate::device::Device;
use crate::driver::Event;

/// Of the commands that agree with the clock, one in this time is a sample for it, and so is each
/// that was enqueued more quickly than that one.
const SAMPLE_INTERVAL: i64 = 10 * MILLISECOND;

const LONGEST_CALL: u32 = u32::MAX - 1;

/// When a command was enqueued.
#[derive(Clone, Copy, Debug)]
pub enum Enqueued {
    /// By a call that began then, and took this many nanoseconds or more than can be told.
    During(HostTime, u32),
    /// Most likely no earlier. But the program may hand over an older event.
    After(HostTime),
}

impl Enqueued {
    #[inline]
    pub fn during(began: HostTime, returned: HostTime) -> Self {
        Self::During(began, u32::try_from(returned - began).unwrap_or(u32::MAX))
    }

    #[inline]
    pub fn time(self) -> HostTime {
        let (Self::During(time, _) | Self::After(time)) = self;
        time
    }
}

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
    /// When it was known to be over.
    seen: HostTime,
}

impl<T> Reading<T> {
    #[inline(always)]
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
    /// When the interval's first sample was enqueued, and how long its quickest one took.
    sampled: (HostTime, u32),
    shortcut: Shortcut,
    shortcut_taken: HostTime,
    rate_error: f32,
    /// When a command was last seen finished, and its END.
    pub seen: (HostTime, Option<DeviceTime>),
    pub finished: Vec<Finished<T>>,
}

impl<T: Copy> Locator<T> {
    pub fn new() -> Self {
        Self {
            readings: VecDeque::new(),
            samples: Vec::new(),
            sampled: Default::default(),
            shortcut: Shortcut::default(),
            shortcut_taken: HostTime::default(),
            rate_error: 0.0,
            seen: Default::default(),
            finished: Vec::new(),
        }
    }

    #[inline]
    pub fn is_waiting(&self) -> bool {
        !self.readings.is_empty()
    }

    pub fn forget(&mut self, is_unwanted: impl Fn(&T) -> bool) {
        self.readings.retain(|reading| !is_unwanted(&reading.tag));
    }

    pub fn trim(&mut self) {
        self.readings.shrink_to(256);
        self.finished.shrink_to(256);
    }

    /// Call it right after the newest of some commands was found to be over.
    #[inline]
    pub fn note_seen(&mut self, device: &Device, end: Option<DeviceTime>) {
        self.seen = (os::now(), end);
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
            seen: self.seen.0,
        };
        if let Ok(mut times) = answer {
            let stamps = reading.stamps(times);
            let span = self.shortcut.extrapolate(stamps);
            if span.is_none() || matches!(enqueued, Enqueued::During(..)) {
                times.queued = times.queued.or_else(|| queued(event));
                self.sample(enqueued, times.queued, span);
                reading.answer = Ok(times);
            }
            let is_next = self.readings.is_empty() && self.samples.is_empty();
            if let Some(span) = span.filter(|_| is_next && self.shortcut.is_sure_of(stamps)) {
                return self.finish(&reading, Ok(span));
            }
        }
        self.readings.push_back(reading);
    }

    /// A QUEUED stamp is read inside its enqueue call.
    #[inline]
    fn sample(&mut self, enqueued: Enqueued, stamp: Option<DeviceTime>, span: Option<Span>) {
        let (Enqueued::During(earliest, call_ns @ ..=LONGEST_CALL), Some(stamp)) =
            (enqueued, stamp)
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

    /// Locates up to `limit` readings. Those seen before `overdue` wait for no newer sample.
    #[inline(never)]
    pub fn locate(&mut self, device: &Device, overdue: HostTime, limit: usize) {
        let mut clock = lock(&device.clock);
        self.samples
            .drain(..)
            .for_each(|sample| clock.observe(sample));
        if let (seen, Some(end)) = self.seen {
            clock.observe_end(end, seen);
        }
        self.take_shortcut(&clock);
        while self.finished.len() < limit
            && let Some(reading) = self.readings.pop_front()
        {
            let may_wait = device.has_probe() && reading.seen >= overdue;
            let span = reading.answer.and_then(|times| {
                let stamps = reading.stamps(times);
                let span = match (self.shortcut.locate(stamps), reading.enqueued) {
                    (span @ Some(_), _) => span,
                    (_, Enqueued::During(..)) => clock.locate_after_call(stamps, times.queued),
                    (_, Enqueued::After(_)) => match clock.locate(stamps) {
                        Located::Sure(span) => Some(span),
                        // A newer sample tells a step of the clock from a wrong stamp.
                        _ if may_wait && !clock.has_sample_after(reading.seen) => return Ok(None),
                        Located::Extrapolated(span) => Some(span),
                        Located::OutsideWindow => {
                            older_than_its_zone(&clock, device, times, stamps)
                        }
                    },
                };
                span.map(Some).ok_or(Fault::ImpossibleTimes)
            });
            match span.transpose() {
                Some(span) => self.finish(&reading, span),
                None => return self.readings.push_front(reading),
            }
        }
    }

    #[inline(always)]
    fn finish(&mut self, reading: &Reading<T>, span: Result<Span, Fault>) {
        let timing = reading.answer.and_then(|Times { queued, start, end }| {
            Ok(Timing {
                duration_ns: (end - start) as u64,
                waited_ns: queued.and_then(|queued| u64::try_from(start - queued).ok()),
                span: span?,
                rate_error: self.rate_error,
            })
        });
        let (tag, enqueued) = (reading.tag, reading.enqueued.time());
        self.finished.push(Finished {
            tag,
            enqueued,
            timing,
        });
    }

    fn take_shortcut(&mut self, clock: &Clock) {
        (self.shortcut, self.shortcut_taken) = (clock.shortcut(), self.seen.0);
        self.rate_error = clock.line().map_or(0.0, |line| line.rate().abs() as f32);
    }
}

fn older_than_its_zone(
    clock: &Clock,
    device: &Device,
    times: Times,
    stamps: Stamps,
) -> Option<Span> {
    times.queued.filter(|&queued| queued <= times.start)?;
    match clock.locate(Stamps {
        not_before: device.trace_began,
        ..stamps
    }) {
        Located::Sure(span) | Located::Extrapolated(span) => Some(span),
        Located::OutsideWindow => None,
    }
}
