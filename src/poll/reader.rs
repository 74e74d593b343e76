//! Reads a command's times, and judges whether they alone prove that it has finished.

use cl3::error_codes::CL_PROFILING_INFO_NOT_AVAILABLE;
use cl3::event::{
    CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
};

use super::{Fault, Origin};
use crate::device::EarlyTimes;
use crate::driver::Event;
use crate::time::DeviceTime;

#[derive(Clone, Copy, Debug)]
pub struct Times {
    /// `None` where the driver has none, or it was not asked for.
    pub queued: Option<DeviceTime>,
    pub start: DeviceTime,
    pub end: DeviceTime,
}

#[derive(Clone, Copy)]
pub struct Reader {
    early_times: EarlyTimes,
    reads_queued: bool,
}

impl Reader {
    #[inline]
    pub fn of(origin: Origin<'_>) -> Self {
        let early_times = match origin.observer {
            Some(queue) if !queue.is_in_order() => EarlyTimes::Unknown,
            _ => origin.device.early_times,
        };
        Self {
            early_times,
            reads_queued: origin.observer.is_some() || early_times == EarlyTimes::Stale,
        }
    }

    /// A command whose status has been asked needs no proof, and so no QUEUED stamp for one.
    #[inline]
    pub fn for_witness(self, origin: Origin<'_>) -> Self {
        Self {
            reads_queued: origin.observer.is_some(),
            ..self
        }
    }

    /// The times of a command that is over, and has this status.
    #[inline]
    pub fn times_given(self, status: Result<i32, i32>, event: &Event) -> Result<Times, Fault> {
        match status {
            Ok(0) => self.times(event).ok_or_else(|| why_no_times(event)),
            Ok(status) => Err(Fault::Failed(status)),
            Err(error) => Err(Fault::CallFailed("clGetEventInfo", error)),
        }
    }

    #[inline(always)]
    pub fn times(self, event: &Event) -> Option<Times> {
        let end = stamp(event, CL_PROFILING_COMMAND_END)?;
        let start = stamp(event, CL_PROFILING_COMMAND_START).filter(|&start| start <= end)?;
        Some(Times {
            queued: if self.reads_queued {
                queued(event)
            } else {
                None
            },
            start,
            end,
        })
    }

    /// Whether a command with these times has finished, given that a later one started at `ceiling`.
    #[inline(always)]
    pub fn proves_finished(self, times: &Times, ceiling: Option<DeviceTime>) -> bool {
        match self.early_times {
            EarlyTimes::Refused => true,
            EarlyTimes::Stale => {
                times.queued.is_some_and(|queued| queued <= times.start)
                    && Some(times.end) <= ceiling
            }
            EarlyTimes::Unknown => false,
        }
    }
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
        Ok(_) => Fault::Impossible,
        Err(CL_PROFILING_INFO_NOT_AVAILABLE) if event.is_user_event() => Fault::UserEvent,
        Err(CL_PROFILING_INFO_NOT_AVAILABLE) => Fault::NoProfiling,
        Err(error) => Fault::CallFailed("clGetEventProfilingInfo", error),
    }
}
