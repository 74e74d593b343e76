//! Asks the driver which commands have finished, with as few calls as is safe, and times them.

mod fault;
mod reader;
mod search;
mod waiting;

pub use fault::Fault;
pub use reader::stamp;
use reader::{Reader, Times};
use search::{is_over, newest_finished, running};
use waiting::locate_in_zone;
pub use waiting::{give_up, retry_stamped};

use crate::clock::{Clock, Sample, Shortcut, Stamps};
use crate::device::{Command, Device, Observer, Outcome, Timing};
use crate::diagnostics::Cause;
use crate::locks::lock;
use crate::os;
use crate::record::{Record, Records, Work};
use crate::time::{DeviceTime, HostTime, MILLISECOND, Span};

/// Commands that are timed under one hold of the clock's lock, or handed to the observer at once.
const CHUNK: usize = 128;
/// Of an observed queue's commands that agree with the clock, one in this time is a sample for it,
/// and so is each that was enqueued more quickly than that one.
const SAMPLE_INTERVAL: i64 = 10 * MILLISECOND;

/// Where the commands come from.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub device: &'a Device,
    pub observer: Option<&'a dyn Observer>,
    /// No zone can start earlier.
    pub trace_began: HostTime,
}

#[derive(Clone, Copy, Debug)]
struct Reading {
    index: usize,
    tag: u64,
    times: Result<Times, Fault>,
}

/// What one look at some records found.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// Nothing from this index on has changed.
    pub reach: usize,
    /// The last record that now has times.
    pub newest_timed: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Poller {
    readings: Vec<Reading>,
    outcomes: Vec<Outcome>,
    faults: Vec<(usize, Fault)>,
    /// When a command was last seen finished.
    pub seen: HostTime,
    shortcut: Shortcut,
    shortcut_taken: HostTime,
    /// When the interval's first sample was enqueued, and how long its quickest one took.
    sampled: (HostTime, u32),
    pub rate_error: f64,
    /// Some record may be waiting for a newer sample of the clock.
    pub awaits_clock: bool,
}

impl Poller {
    /// Times the finished commands in `records[from..]`. `None` if none was found.
    ///
    /// Unless `thorough`, a command that lies between unfinished ones may be missed, and finding
    /// nothing costs two driver calls.
    #[inline]
    pub fn poll(
        &mut self,
        origin: Origin<'_>,
        records: &mut Records<Command>,
        from: usize,
        thorough: bool,
    ) -> Option<Progress> {
        let (witness, status) = newest_finished(records, from, thorough)?;
        self.seen = os::now();
        if self.seen - self.shortcut_taken > MILLISECOND {
            self.take_shortcut(&lock(&origin.device.clock));
        }
        let reader = Reader::of(origin);
        let witness_times = reader
            .for_witness(origin)
            .times_given(status, running(&records[witness])?);
        let ceiling = witness_times.ok().map(|times| times.start);
        let witness_end = witness_times.ok().map(|times| (times.end, self.seen));

        let mut progress = Progress {
            reach: witness + 1,
            newest_timed: None,
        };
        let mut asks_first = false;
        for index in from..witness + 1 {
            let record = &mut records[index];
            let Work::Running(Command { event, tag }) = &record.work else {
                continue;
            };
            let is_proof = |times: &Times| reader.proves_finished(times, ceiling);
            let mut times = if index == witness {
                witness_times
            } else if !asks_first && let Some(times) = reader.times(event).filter(is_proof) {
                Ok(times)
            } else {
                let status = event.status();
                let times = is_over(status).then(|| reader.times_given(status, event));
                asks_first = !times.is_some_and(|times| times.as_ref().is_ok_and(is_proof));
                let Some(times) = times else { continue };
                times
            };
            if let Ok(times) = times
                && let Some(work) = self.locate_quickly(origin, record, *tag, times, witness_end)
            {
                record.work = work;
                progress.newest_timed = Some(index);
            } else {
                if let Ok(times @ Times { queued: None, .. }) = &mut times {
                    times.queued = reader::queued(event);
                }
                self.readings.push(Reading {
                    index,
                    tag: *tag,
                    times,
                });
                record.work = Work::Untimed;
            }
            if self.readings.len() + self.outcomes.len() >= CHUNK {
                self.finish_chunk(origin, records, witness_end, &mut progress);
            }
        }
        self.finish_chunk(origin, records, witness_end, &mut progress);
        Some(progress)
    }

    /// `None` if the clock itself must have a look.
    #[inline(always)]
    fn locate_quickly(
        &mut self,
        origin: Origin<'_>,
        record: &Record<Command>,
        tag: u64,
        times: Times,
        witness_end: Option<(DeviceTime, HostTime)>,
    ) -> Option<Work<Command>> {
        let (start, end, not_before) = (times.start, times.end, record.not_before);
        let stamps = Stamps {
            start,
            end,
            not_before,
            not_after: self.seen,
        };
        let Some(span) = self.shortcut.locate(stamps) else {
            // Most zones of a context's first two seconds wait, since the rate is not known yet.
            let waits = origin.observer.is_none()
                && witness_end.is_some_and(|(witness_end, _)| end <= witness_end)
                && self.shortcut.needs_newer_sample(stamps);
            self.awaits_clock |= waits;
            return waits.then_some(Work::Stamped {
                start,
                end,
                seen: self.seen,
                predates_zone: true,
            });
        };
        if origin.observer.is_some() {
            let into_call = HostTime(times.queued?.0) + span.offset - not_before;
            let agrees =
                (-Span::SLACK..=i64::from(record.call_ns) + Span::SLACK).contains(&into_call);
            if not_before - self.sampled.0 > SAMPLE_INTERVAL {
                self.sampled = (not_before, u32::MAX);
            }
            if !agrees || record.call_ns < self.sampled.1 {
                self.sampled.1 = self.sampled.1.min(record.call_ns);
                return None;
            }
            self.outcomes.push(times.outcome(tag, span));
        }
        Some(Work::Timed(span))
    }

    #[inline]
    fn finish_chunk(
        &mut self,
        origin: Origin<'_>,
        records: &mut Records<Command>,
        witness_end: Option<(DeviceTime, HostTime)>,
        progress: &mut Progress,
    ) {
        if !self.readings.is_empty() {
            // A command beside the witness may have ended since that was seen finished.
            let is_later = |reading: &Reading| {
                reading
                    .times
                    .is_ok_and(|times| witness_end.is_none_or(|(end, _)| times.end > end))
            };
            if self.readings.iter().any(is_later) {
                self.seen = os::now();
            }
            self.locate_readings(origin, records, witness_end, progress);
        }
        if let Some(observer) = origin.observer.filter(|_| !self.outcomes.is_empty()) {
            observer.finished(&self.outcomes);
        }
        self.outcomes.clear();
    }

    #[inline(never)]
    fn locate_readings(
        &mut self,
        origin: Origin<'_>,
        records: &mut Records<Command>,
        witness_end: Option<(DeviceTime, HostTime)>,
        progress: &mut Progress,
    ) {
        let mut clock = lock(&origin.device.clock);
        if origin.observer.is_some() {
            for reading in &self.readings {
                let record = &records[reading.index];
                if let Ok(Times {
                    queued: Some(stamp),
                    ..
                }) = reading.times
                    && record.call_ns < u32::MAX
                {
                    let latest = record.not_before + i64::from(record.call_ns);
                    clock.observe(Sample {
                        stamp,
                        earliest: record.not_before,
                        latest,
                    });
                }
            }
        }
        if let Some((end, seen)) = witness_end {
            clock.observe_end(end, seen);
        }
        self.take_shortcut(&clock);
        for reading in self.readings.drain(..) {
            let record = &mut records[reading.index];
            let work = reading.times.and_then(|times| {
                let Times { queued, start, end } = times;
                let stamps = Stamps {
                    start,
                    end,
                    not_before: record.not_before,
                    not_after: self.seen,
                };
                if origin.observer.is_none() {
                    let predates_zone = queued.is_some_and(|queued| queued <= start);
                    return locate_in_zone(
                        &clock,
                        stamps,
                        predates_zone,
                        origin.trace_began,
                        false,
                    );
                }
                let span = clock
                    .locate_after_call(stamps, queued)
                    .ok_or(Fault::Impossible)?;
                self.outcomes.push(times.outcome(reading.tag, span));
                Ok(Work::Timed(span))
            });
            match work {
                Ok(work) => {
                    self.awaits_clock |= matches!(work, Work::Stamped { .. });
                    progress.newest_timed = progress.newest_timed.max(Some(reading.index));
                    record.work = work;
                }
                Err(fault) => {
                    self.faults.push((reading.index, fault));
                    self.outcomes.push(Outcome {
                        tag: reading.tag,
                        timing: Err(Cause::BadTimes),
                    });
                }
            }
        }
        drop(clock);
        let untimed = self
            .outcomes
            .iter_mut()
            .filter(|outcome| outcome.timing.is_err());
        for ((index, fault), outcome) in self.faults.drain(..).zip(untimed) {
            outcome.timing = Err(fault.report(records[index].location.name()));
        }
    }

    fn take_shortcut(&mut self, clock: &Clock) {
        (self.shortcut, self.shortcut_taken) = (clock.shortcut(), self.seen);
        self.rate_error = clock.line().map_or(0.0, |line| line.rate().abs());
    }
}

impl Times {
    #[inline]
    fn outcome(self, tag: u64, span: Span) -> Outcome {
        let waited_ns = self
            .queued
            .and_then(|queued| u64::try_from(self.start - queued).ok());
        Outcome {
            tag,
            timing: Ok(Timing { span, waited_ns }),
        }
    }
}
