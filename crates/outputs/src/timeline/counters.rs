//! Counters. Their changes come in no order of time, so each waits until no earlier one is likely.

use record::time::{HostTime, MICROSECOND};
use record::{Record, Selection, viewer};

/// Above this many commands in flight, there is a point only once in an interval.
const PLOTTED_EXACTLY: i64 = 16;
const MAX_WAITING: usize = 1 << 17;
const INTERVAL: i64 = 100 * MICROSECOND;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Counter {
    InFlight,
    BytesMoved,
    Memory,
}

impl Counter {
    pub fn name(self) -> &'static str {
        let name = match self {
            Self::InFlight => viewer::IN_FLIGHT,
            Self::BytesMoved => viewer::BYTES_MOVED,
            Self::Memory => viewer::MEMORY_POOL,
        };
        name.to_str().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Change {
    time: HostTime,
    counter: Counter,
    by: i64,
    /// Others count, but get no point.
    is_shown: bool,
}

#[derive(Debug, Default)]
pub struct Counters {
    waiting: Vec<Change>,
    /// By counter: its value, and the time of its last point.
    state: [(i64, HostTime); 3],
}

impl Counters {
    pub fn add(&mut self, counter: Counter, time: HostTime, by: i64, is_shown: bool) {
        self.waiting.extend((by != 0).then_some(Change {
            time,
            counter,
            by,
            is_shown,
        }));
    }

    /// Adds what a record does to the commands in flight and the bytes moved.
    pub fn add_commands(&mut self, record: &Record<'_>, is_shown: bool) {
        let mut change = |counter, time, by| self.add(counter, time, by, is_shown);
        match *record {
            Record::Call(call) => {
                if let Some(command) = &call.command {
                    let is_timed = command.selection != Selection::LeftOut;
                    change(Counter::InFlight, call.began, is_timed.into());
                    change(Counter::BytesMoved, call.began, command.bytes as i64);
                }
            }
            Record::Timed(command) => {
                let ended = command.timing.map_or(command.enqueued, |its| its.span.end);
                change(Counter::InFlight, ended.max(command.enqueued) + 1, -1);
            }
            _ => {}
        }
    }

    /// Gives the points of the older half if many are waiting, and at the end of all.
    pub fn settle(&mut self, is_end: bool, mut point: impl FnMut(Counter, HostTime, u64)) {
        let count = match self.waiting.len() {
            all if is_end => all,
            all @ MAX_WAITING.. => all / 2,
            _ => return,
        };
        self.waiting.sort();
        for change in self.waiting.drain(..count) {
            let (value, last) = &mut self.state[change.counter as usize];
            *value = value.saturating_add(change.by);
            let is_crowded = change.counter == Counter::InFlight
                && *value > PLOTTED_EXACTLY
                && change.time - *last < INTERVAL;
            if change.is_shown && !is_crowded {
                *last = change.time.max(*last);
                point(change.counter, *last, (*value).max(0) as u64);
            }
        }
    }
}
