//! Asks the driver whether a command has finished, and for its times, with as few calls as is safe.

use cl3::error_codes::CL_PROFILING_INFO_NOT_AVAILABLE;
use cl3::event::{
    CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
};
use record::Fault;
use record::time::DeviceTime;

use crate::driver::Event;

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

/// `None` while the command is unfinished.
#[inline]
pub fn ask(event: &Event) -> Option<Answer> {
    match event.status() {
        Ok(1..) => None,
        Ok(0) => Some(times(event).ok_or_else(|| why_no_times(event))),
        Ok(status) => Some(Err(Fault::Failed(status))),
        Err(error) => Some(Err(Fault::StatusRefused(error))),
    }
}

impl EarlyTimes {
    /// A command's times, if they alone prove that it has finished. A later one started at `ceiling`.
    #[inline(always)]
    pub fn proof(self, event: &Event, ceiling: Option<DeviceTime>) -> Option<Times> {
        match self {
            Self::Refused => times(event),
            Self::Stale => {
                let times = times(event).filter(|times| Some(times.end) <= ceiling)?;
                let queued = queued(event).filter(|&queued| queued <= times.start);
                queued.map(|_| Times { queued, ..times })
            }
            Self::Unknown => None,
        }
    }
}

/// The index of the last of `count` commands that is over, and its answer.
///
/// Unless `thorough`, one that lies between unfinished ones may be missed, and finding nothing
/// costs two questions.
#[inline]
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

#[inline(always)]
fn times(event: &Event) -> Option<Times> {
    let end = stamp(event, CL_PROFILING_COMMAND_END)?;
    let start = stamp(event, CL_PROFILING_COMMAND_START).filter(|&start| start <= end)?;
    Some(Times {
        queued: None,
        start,
        end,
    })
}

#[inline(always)]
pub fn queued(event: &Event) -> Option<DeviceTime> {
    stamp(event, CL_PROFILING_COMMAND_QUEUED)
}

#[inline(always)]
pub fn stamp(event: &Event, which: u32) -> Option<DeviceTime> {
    DeviceTime::from_stamp(event.stamp(which).ok()?)
}

#[cold]
fn why_no_times(event: &Event) -> Fault {
    match event
        .stamp(CL_PROFILING_COMMAND_END)
        .and(event.stamp(CL_PROFILING_COMMAND_START))
    {
        Ok(_) => Fault::ImpossibleTimes,
        Err(CL_PROFILING_INFO_NOT_AVAILABLE) if event.is_user_event() => Fault::UserEvent,
        Err(CL_PROFILING_INFO_NOT_AVAILABLE) => Fault::NoProfiling,
        Err(error) => Fault::TimesRefused(error),
    }
}
