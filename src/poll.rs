//! Asks the driver which commands have finished, with as few calls as is safe, and times them.

use cl3::error_codes::CL_PROFILING_INFO_NOT_AVAILABLE;
use cl3::event::{
    CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
};

use crate::clock::{Clock, Line, Located, Sample, Stamps};
use crate::device::{Command, Device, EarlyTimes, Observer, Outcome, Timing};
use crate::diagnostics::{self, Cause};
use crate::driver::Event;
use crate::error::StatusName;
use crate::locks::lock;
use crate::os;
use crate::record::{Record, Records, Work};
use crate::time::{DeviceTime, HostTime, MILLISECOND, Span};

/// Commands that are timed under one hold of the clock's lock.
const CHUNK: usize = 128;
/// How far back from the end a quick look searches for a running command.
const QUICK_LOOK: usize = 64;

/// Where the commands come from.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub device: &'a Device,
    pub observer: Option<&'a dyn Observer>,
    /// No zone can start earlier.
    pub trace_began: HostTime,
}

#[derive(Clone, Copy, Debug)]
struct Times {
    queued: Option<DeviceTime>,
    start: DeviceTime,
    end: DeviceTime,
}

/// Why a command has no times.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Failed(i32),
    NoProfiling,
    UserEvent,
    CallFailed(&'static str, i32),
    Impossible,
    GivenUp(Cause),
}

impl Fault {
    #[cold]
    pub fn report(self, zone: &str) -> Cause {
        let tell = |cause, detail: std::fmt::Arguments<'_>| {
            diagnostics::report(cause, zone, detail);
            cause
        };
        match self {
            Self::Failed(status) => {
                tell(Cause::Failed, format_args!(" with {}", StatusName(status)))
            }
            Self::NoProfiling => tell(Cause::NoProfiling, format_args!("")),
            Self::UserEvent => tell(Cause::BadTimes, format_args!(": its event is a user event")),
            Self::CallFailed(call, status) => tell(
                Cause::BadTimes,
                format_args!(": {call} gave {}", StatusName(status)),
            ),
            Self::Impossible => tell(
                Cause::BadTimes,
                format_args!(": they are unset, reversed or absurd"),
            ),
            Self::GivenUp(cause) => tell(cause, format_args!("")),
        }
    }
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
    /// A recent copy of the clock's line.
    line: Option<Line>,
    line_taken: HostTime,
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
        if origin.observer.is_none() && self.seen - self.line_taken > MILLISECOND {
            (self.line, self.line_taken) = (lock(&origin.device.clock).line(), self.seen);
        }
        let reader = Reader {
            origin,
            line: self.line,
        };
        let record = &records[witness];
        let witness_times = reader.times_given(status, running(record)?, record.not_before);
        let ceiling = witness_times.ok().map(|times| times.start);
        let witness_seen = self.seen;

        let mut progress = Progress {
            reach: witness + 1,
            newest_timed: None,
        };
        let (mut asks_first, mut has_asked) = (false, false);
        for index in from..=witness {
            let record = &mut records[index];
            let Work::Running(command) = &record.work else {
                continue;
            };
            let times = if index == witness {
                Some(witness_times)
            } else {
                let is_proof = |times: &Times| reader.prove_finished(times, record, ceiling);
                let unasked =
                    (!asks_first).then(|| reader.times(&command.event, record.not_before));
                unasked
                    .filter(|times| times.as_ref().is_ok_and(is_proof))
                    .or_else(|| {
                        let status = command.event.status();
                        let times = is_over(status)
                            .then(|| reader.times_given(status, &command.event, record.not_before));
                        asks_first = !times.is_some_and(|times| times.as_ref().is_ok_and(is_proof));
                        has_asked = true;
                        times
                    })
            };
            if let Some(times) = times {
                self.readings.push(Reading {
                    index,
                    tag: command.tag,
                    times,
                });
                record.work = Work::Untimed;
            }
            if self.readings.len() == CHUNK || index == witness {
                // Where times alone are proof, a command may have ended after the witness was seen.
                let is_later = |reading: &Reading| {
                    reading
                        .times
                        .is_ok_and(|times| Some(times.end) > ceiling && reading.index != witness)
                };
                if has_asked || self.readings.iter().any(is_later) {
                    self.seen = os::now();
                }
                let end = witness_times.ok().map(|times| (times.end, witness_seen));
                self.locate_readings(origin, records, end, &mut progress);
            }
        }
        Some(progress)
    }

    #[inline]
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
        self.rate_error = clock.line().map_or(0.0, |line| line.rate().abs());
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
                let span = locate_after_call(&clock, stamps, queued).ok_or(Fault::Impossible)?;
                let waited_ns = queued.and_then(|queued| u64::try_from(start - queued).ok());
                self.outcomes.push(Outcome {
                    tag: reading.tag,
                    timing: Ok(Timing { span, waited_ns }),
                });
                Ok(Work::Timed(span))
            });
            match work {
                Ok(work) => {
                    self.awaits_clock |= matches!(work, Work::Stamped { .. });
                    progress.newest_timed = Some(reading.index);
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
        if let Some(observer) = origin.observer {
            observer.finished(&self.outcomes);
        }
        self.outcomes.clear();
    }
}

/// Tries again the records that wait for the clock, and returns whether any still does.
/// Those seen finished before `give_up_before` take what the clock has.
pub fn retry_stamped(
    origin: Origin<'_>,
    records: &mut Records<Command>,
    give_up_before: HostTime,
) -> bool {
    let mut still_waiting = false;
    for record in records {
        if let Work::Stamped {
            start,
            end,
            seen,
            predates_zone,
        } = record.work
        {
            let stamps = Stamps {
                start,
                end,
                not_before: record.not_before,
                not_after: seen,
            };
            let clock = lock(&origin.device.clock);
            let work = locate_in_zone(
                &clock,
                stamps,
                predates_zone,
                origin.trace_began,
                seen < give_up_before,
            );
            drop(clock);
            record.work = work.unwrap_or_else(|fault| {
                fault.report(record.location.name());
                Work::Untimed
            });
            still_waiting |= record.is_pending();
        }
    }
    still_waiting
}

/// Stops waiting for a record's command.
pub fn give_up(origin: Origin<'_>, record: &mut Record<Command>, cause: Cause) {
    if record.is_pending() {
        Fault::GivenUp(cause).report(record.location.name());
        if let (Work::Running(command), Some(observer)) = (&record.work, origin.observer) {
            observer.finished(&[Outcome {
                tag: command.tag,
                timing: Err(cause),
            }]);
        }
        record.work = Work::Untimed;
    }
}

#[inline]
fn locate_in_zone(
    clock: &Clock,
    stamps: Stamps,
    predates_zone: bool,
    trace_began: HostTime,
    cannot_wait: bool,
) -> Result<Work<Command>, Fault> {
    let Stamps {
        start,
        end,
        not_after: seen,
        ..
    } = stamps;
    let located = match clock.locate(stamps) {
        Located::Sure(span) => return Ok(Work::Timed(span)),
        // A newer sample tells a step of the clock from a wrong stamp.
        _ if !cannot_wait && !clock.has_sample_after(seen) => {
            return Ok(Work::Stamped {
                start,
                end,
                seen,
                predates_zone,
            });
        }
        Located::OutsideWindow if predates_zone => clock.locate(Stamps {
            not_before: trace_began,
            ..stamps
        }),
        located => located,
    };
    match located {
        Located::Sure(span) | Located::Extrapolated(span) => Ok(Work::Timed(span)),
        Located::OutsideWindow => Err(Fault::Impossible),
    }
}

/// Locates a command whose enqueue call is known to have begun at `stamps.not_before`.
#[inline]
fn locate_after_call(clock: &Clock, stamps: Stamps, queued: Option<DeviceTime>) -> Option<Span> {
    match clock.locate(stamps) {
        Located::Sure(span) | Located::Extrapolated(span) => {
            Some(span.shifted((stamps.not_before - span.start).max(0)))
        }
        Located::OutsideWindow => Clock::locate_alone(stamps, queued.unwrap_or(stamps.start)),
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    origin: Origin<'a>,
    line: Option<Line>,
}

impl Reader<'_> {
    #[inline]
    fn times_given(
        &self,
        status: Result<i32, i32>,
        event: &Event,
        not_before: HostTime,
    ) -> Result<Times, Fault> {
        match status {
            Ok(0) => self.times(event, not_before).map_err(|fault| match fault {
                Fault::NoProfiling if event.is_user_event() => Fault::UserEvent,
                fault => fault,
            }),
            Ok(status) => Err(Fault::Failed(status)),
            Err(error) => Err(Fault::CallFailed("clGetEventInfo", error)),
        }
    }

    #[inline]
    fn times(&self, event: &Event, not_before: HostTime) -> Result<Times, Fault> {
        let stamp = |which| match event.stamp(which) {
            Ok(stamp) => DeviceTime::from_stamp(stamp).ok_or(Fault::Impossible),
            Err(CL_PROFILING_INFO_NOT_AVAILABLE) => Err(Fault::NoProfiling),
            Err(error) => Err(Fault::CallFailed("clGetEventProfilingInfo", error)),
        };
        let end = stamp(CL_PROFILING_COMMAND_END)?;
        let start = stamp(CL_PROFILING_COMMAND_START)?;
        if end < start {
            return Err(Fault::Impossible);
        }
        let wants_queued = self.origin.observer.is_some() || !self.starts_after(start, not_before);
        let queued = wants_queued
            .then(|| stamp(CL_PROFILING_COMMAND_QUEUED).ok())
            .flatten();
        Ok(Times { queued, start, end })
    }

    #[inline]
    fn starts_after(&self, start: DeviceTime, time: HostTime) -> bool {
        self.line.is_some_and(|line| line.host_time(start) >= time)
    }

    /// Whether a command with these times has finished, given that a later one started at `ceiling`.
    ///
    /// Stale times are those of a command that ended before this one was enqueued, though perhaps
    /// after its zone began, and come with no QUEUED stamp.
    #[inline]
    fn prove_finished(
        &self,
        times: &Times,
        record: &Record<Command>,
        ceiling: Option<DeviceTime>,
    ) -> bool {
        let precedes_witness = times.start < times.end && Some(times.end) <= ceiling;
        match (self.origin.observer, self.origin.device.early_times) {
            (Some(queue), _) => precedes_witness && times.queued.is_some() && queue.is_in_order(),
            (None, EarlyTimes::Refused) => true,
            (None, EarlyTimes::Stale) => {
                let handed_over = record.not_before + i64::from(record.call_ns);
                precedes_witness
                    && record.call_ns < u32::MAX
                    && self.starts_after(times.start, handed_over)
            }
            (None, EarlyTimes::Unknown) => false,
        }
    }
}

#[inline]
fn running(record: &Record<Command>) -> Option<&Event> {
    match &record.work {
        Work::Running(command) => Some(&command.event),
        _ => None,
    }
}

#[inline]
fn is_over(status: Result<i32, i32>) -> bool {
    !matches!(status, Ok(1..))
}

/// The index and status of the last command that is over.
#[inline]
fn newest_finished(
    records: &Records<Command>,
    from: usize,
    thorough: bool,
) -> Option<(usize, Result<i32, i32>)> {
    let ask = |index: usize| running(&records[index]).map(|event| (index, event.status()));
    let backwards = (from..records.len()).rev();
    if thorough {
        return backwards
            .filter_map(ask)
            .find(|&(_, status)| is_over(status));
    }
    let mut unfinished = match backwards.take(QUICK_LOOK).find_map(ask) {
        Some((index, status)) if is_over(status) => return Some((index, status)),
        Some((index, _)) => index,
        None => records.len(),
    };
    let mut finished = (from..unfinished)
        .find_map(ask)
        .filter(|&(_, status)| is_over(status))?;
    // Commands mostly finish in order, so bisect.
    while finished.0 + 1 < unfinished {
        let middle = finished.0.midpoint(unfinished);
        match (middle..unfinished).find_map(ask) {
            Some(found) if is_over(found.1) => finished = found,
            _ => unfinished = middle,
        }
    }
    Some(finished)
}
