//! Finds the newest command that has finished, with few driver calls.

use crate::device::Command;
use crate::driver::Event;
use crate::record::{Record, Records, Work};

/// How far back from the end a quick look searches for a running command.
const QUICK_LOOK: usize = 64;

#[inline]
pub fn running(record: &Record<Command>) -> Option<&Event> {
    match &record.work {
        Work::Running(command) => Some(&command.event),
        _ => None,
    }
}

#[inline]
pub fn is_over(status: Result<i32, i32>) -> bool {
    !matches!(status, Ok(1..))
}

/// The index and status of the last command that is over.
#[inline]
pub fn newest_finished(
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
