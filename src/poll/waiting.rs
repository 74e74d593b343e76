//! Records that have not been timed at once: they wait for the clock, or are given up.

use super::{Fault, Origin};
use crate::clock::{Clock, Located, Stamps};
use crate::device::{Command, Outcome};
use crate::diagnostics::Cause;
use crate::locks::lock;
use crate::record::{Record, Records, Work};
use crate::time::HostTime;

/// Tries again the records that wait for the clock, and returns whether any still does.
/// Those seen finished before `give_up_before` take what the clock has.
pub fn retry_stamped(
    origin: Origin<'_>,
    records: &mut Records<Command>,
    give_up_before: HostTime,
) -> bool {
    let mut still_waiting = false;
    let shortcut = lock(&origin.device.clock).shortcut();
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
            if let Some(span) = shortcut.locate(stamps) {
                record.work = Work::Timed(span);
                continue;
            }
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
pub fn locate_in_zone(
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
