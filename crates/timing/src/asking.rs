//! Asks the driver whether a command has finished, and for its times, with no side effect and few calls.
//!
//! Asking an unfinished command's status flushes its queue on some drivers. So its END is asked first.
//! But a command that failed, or whose queue has no profiling, never gets one. To tell those from an
//! unfinished one, the caller must have its status asked.

use opencl_sys::{
    CL_PROFILING_COMMAND_COMPLETE, CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED,
    CL_PROFILING_COMMAND_START, CL_PROFILING_INFO_NOT_AVAILABLE,
};
use record::Fault;
use record::time::{DeviceTime, MICROSECOND};

use crate::driver::Event;
use crate::habits::Habits;

/// What a driver answers when asked for the times of a command that has not finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EarlyTimes {
    /// An error, as the specification says. Having times proves that a command finished.
    Refused,
    /// No QUEUED stamp, beside zeros or an earlier command's times, as NVIDIA's does.
    Stale,
    /// Only its status tells whether a command finished.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct Times {
    /// `None` where the driver has none, or it was not asked for.
    pub queued: Option<DeviceTime>,
    pub start: DeviceTime,
    pub end: DeviceTime,
}

/// What became of a command that is over.
pub type Answer = Result<Times, Fault>;

/// The first two of the three things that NVIDIA's driver is asked about a command. It has then
/// read the times, and is as quick with the third beside running work.
#[derive(Clone, Copy, Debug)]
pub enum Begun {
    /// It is over, but may have failed.
    Unproven(Times),
    /// It has succeeded, with this END.
    Ended(u64),
}

#[derive(Clone, Copy, Debug)]
pub struct Asker {
    pub habits: Habits,
    pub early_times: EarlyTimes,
}

impl Asker {
    /// `None` while the command is unfinished.
    #[inline(always)]
    pub fn ask(&self, event: &Event, asks_status: bool) -> Option<Answer> {
        // Where the status does no harm it is the one question that settles the matter.
        let asks_status = asks_status || self.habits.is_nvidia;
        let end = match asks_status && !self.habits.times_prove_finish {
            true => Err(0),
            false => event.stamp(CL_PROFILING_COMMAND_END),
        };
        if end == Err(CL_PROFILING_INFO_NOT_AVAILABLE) && !asks_status {
            let has_no_profiling = self.habits.stamps_queued_at_once
                && queued(event).is_none()
                && !event.is_user_event();
            return has_no_profiling.then(|| Err(why_no_times(event)));
        }
        if self.habits.times_prove_finish
            && let Some(times) = self.times(event, end)
            && let Some(times) = self.if_proven(event, times)
        {
            return Some(Ok(times));
        }
        match event.status() {
            Ok(1..) => None,
            // It may have finished since its END was asked, and that END have been another's.
            Ok(0) => {
                let end = end.ok().filter(|_| self.early_times == EarlyTimes::Refused);
                let end = end.map_or_else(|| event.stamp(CL_PROFILING_COMMAND_END), Ok);
                Some(self.times(event, end).ok_or_else(|| why_no_times(event)))
            }
            Ok(status) => Some(Err(Fault::Failed(status))),
            Err(error) => Some(Err(Fault::StatusRefused(error))),
        }
    }

    /// For a command that is known to be over. On NVIDIA each question is expensive, and one that has failed has no proof.
    pub fn ask_after_wait(&self, event: &Event) -> Option<Answer> {
        let begun = self.habits.is_nvidia.then(|| self.begin(event, true));
        match begun.flatten() {
            Some(begun) => self.complete(event, begun),
            None => self.ask(event, true),
        }
    }

    /// `None` unless all seems well with the command.
    pub fn begin(&self, event: &Event, is_over: bool) -> Option<Begun> {
        let end = || event.stamp(CL_PROFILING_COMMAND_END);
        match is_over {
            true => self.times(event, end()).map(Begun::Unproven),
            false => (event.status() == Ok(0)).then(end)?.ok().map(Begun::Ended),
        }
    }

    pub fn complete(&self, event: &Event, begun: Begun) -> Option<Answer> {
        let times = match begun {
            Begun::Unproven(times) => self.if_proven(event, times),
            Begun::Ended(end) => self.times(event, Ok(end)),
        };
        times.map(Ok).or_else(|| self.ask(event, true))
    }

    /// A command's times, if they alone prove that it has finished. A later one started at `ceiling`.
    #[inline(always)]
    pub fn proof(&self, event: &Event, ceiling: Option<DeviceTime>) -> Option<Times> {
        if self.early_times == EarlyTimes::Unknown {
            return None;
        }
        let times = self.times(event, event.stamp(CL_PROFILING_COMMAND_END))?;
        let is_believed = self.early_times == EarlyTimes::Refused
            || self.habits.times_prove_finish
            || Some(times.end) <= ceiling;
        is_believed.then(|| self.if_proven(event, times))?
    }

    #[inline(always)]
    fn if_proven(&self, event: &Event, times: Times) -> Option<Times> {
        match self.early_times {
            EarlyTimes::Refused => Some(times),
            EarlyTimes::Stale => {
                let queued = queued(event)
                    .filter(|&queued| queued <= times.start || self.habits.times_prove_finish);
                queued.map(|_| Times { queued, ..times })
            }
            EarlyTimes::Unknown => None,
        }
    }

    #[inline(always)]
    fn times(&self, event: &Event, end: Result<u64, i32>) -> Option<Times> {
        // No clock is that young.
        let end = DeviceTime::from_stamp(end.ok()?).filter(|end| end.0 >= MICROSECOND)?;
        let start = stamp(event, CL_PROFILING_COMMAND_START).filter(|&start| start <= end)?;
        let complete = self
            .habits
            .has_child_kernels
            .then(|| stamp(event, CL_PROFILING_COMMAND_COMPLETE));
        Some(Times {
            queued: None,
            start,
            end: complete.flatten().map_or(end, |complete| complete.max(end)),
        })
    }
}

/// The index of the last of `count` commands that is over, and its answer.
///
/// Unless `thorough`, one that lies between unfinished ones may be missed, and finding nothing
/// costs two questions.
pub fn newest_finished(
    count: usize,
    thorough: bool,
    ask: impl Fn(usize) -> Option<Answer>,
) -> Option<(usize, Answer)> {
    let ask = |index| Some((index, ask(index)?));
    if thorough {
        return (0..count).rev().find_map(ask);
    }
    let mut unfinished = count.checked_sub(1)?;
    let newest = ask(unfinished);
    if newest.is_some() || unfinished == 0 {
        return newest;
    }
    let mut finished = ask(0)?;
    // Commands mostly finish in order, so bisect.
    while finished.0 + 1 < unfinished {
        let middle = finished.0.midpoint(unfinished);
        match ask(middle) {
            Some(found) => finished = found,
            None => unfinished = middle,
        }
    }
    Some(finished)
}

pub fn queued(event: &Event) -> Option<DeviceTime> {
    stamp(event, CL_PROFILING_COMMAND_QUEUED)
}

#[inline(always)]
pub fn stamp(event: &Event, which: u32) -> Option<DeviceTime> {
    DeviceTime::from_stamp(event.stamp(which).ok()?)
}

#[cold]
fn why_no_times(event: &Event) -> Fault {
    let is_queued_marker = || event.is_marker() && queued(event).is_some();
    match [CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_START].map(|which| event.stamp(which)) {
        [Ok(1..1000), Ok(..1000)] => Fault::MadeUpTimes,
        [Ok(_), Ok(_)] if event.is_marker() => Fault::UntimedMarker,
        [Err(CL_PROFILING_INFO_NOT_AVAILABLE), _] if is_queued_marker() => Fault::UntimedMarker,
        [Ok(_), Ok(_)] => Fault::ImpossibleTimes,
        [Err(CL_PROFILING_INFO_NOT_AVAILABLE), _] if event.is_user_event() => Fault::UserEvent,
        [Err(CL_PROFILING_INFO_NOT_AVAILABLE), _] => Fault::NoProfiling,
        [Err(error), _] | [_, Err(error)] => Fault::TimesRefused(error),
    }
}

/// What is wrong with a command that has the same START and END as the `earlier` one, and whether
/// that one is at fault too.
#[cold]
pub fn fault_of_same_times(earlier: Option<&Event>, event: &Event) -> Option<(Fault, bool)> {
    let is_unrelated = |its: &Event| its.handle() == event.handle() || its.queue() != event.queue();
    if earlier.is_some_and(is_unrelated) {
        return None;
    }
    Some(match earlier {
        _ if event.is_marker() => (Fault::UntimedMarker, false),
        Some(earlier) if queued(earlier) != queued(event) => (Fault::SharedTimes, true),
        _ => (Fault::MadeUpTimes, true),
    })
}
