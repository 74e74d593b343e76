//! Counts every zone that is not shown as it should be, and tells each cause once.

use std::fmt::Arguments;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use once_cell::race::OnceBox;

use crate::engine::Engine;
use crate::locations::truncated;
use crate::{Statistics, os};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    NoEvent,
    NoProfiling,
    Failed,
    BadTimes,
    Unfinished,
    TooManyPending,
    TooDeep,
    OutOfRows,
    ViewerLeft,
    NotRunning,
    TooManyNames,
}

impl Cause {
    const COUNT: usize = Self::TooManyNames as usize + 1;

    /// What happened to the zone, and the remedy.
    fn explanation(self) -> (&'static str, &'static str) {
        match self {
            Self::NoEvent => (
                "has no event, and shows as a marker",
                "Give it its command's event (TracyCLZoneSetEvent, set_event) before it ends.",
            ),
            Self::NoProfiling => (
                "ran on a queue without profiling, and shows as a marker",
                "Create the queue with CL_QUEUE_PROFILING_ENABLE.",
            ),
            Self::Failed => (
                "shows as a marker, since its command failed",
                "Check the command's arguments and the events that it waits for.",
            ),
            Self::BadTimes => (
                "has no usable times, and shows as a marker",
                "Use the event of a command on this context's device; if it is one, the driver is at fault.",
            ),
            Self::Unfinished => (
                "had not finished when its context or the program ended, and shows as a marker",
                "Wait for the queue (clFinish) first.",
            ),
            Self::TooManyPending => (
                "was given up, since one thread has too many unfinished zones",
                "Flush the queue, and complete the events that it waits for.",
            ),
            Self::TooDeep => (
                "is nested too deeply, and is not shown",
                "End every zone that you begin.",
            ),
            Self::OutOfRows => (
                "is not shown, since Tracy has no free row for it",
                "Use fewer threads, context names or overlapping commands.",
            ),
            Self::ViewerLeft => (
                "is not shown, since the viewer left before it finished",
                "Stay connected until the commands of interest have finished.",
            ),
            Self::NotRunning => (
                "is not shown, since Tracy's client was not running",
                "Open zones after the client has started, and before it shuts down or exit() is called.",
            ),
            Self::TooManyNames => (
                "and all later new names share one name, since the viewer holds no more",
                "Keep counters and other changing text out of zone names.",
            ),
        }
    }
}

struct Tally {
    count: AtomicU64,
    /// Of the first case.
    text: OnceBox<String>,
    printed: AtomicBool,
    /// The viewer connection that was last told.
    told: AtomicU64,
}

static TALLIES: [Tally; Cause::COUNT] = [const {
    Tally {
        count: AtomicU64::new(0),
        text: OnceBox::new(),
        printed: AtomicBool::new(false),
        told: AtomicU64::new(0),
    }
}; Cause::COUNT];
static SHOWN: AtomicU64 = AtomicU64::new(0);
static SPILLED: AtomicU64 = AtomicU64::new(0);

#[cold]
pub fn report(cause: Cause, zone: &str, detail: Arguments<'_>) {
    let tally = &TALLIES[cause as usize];
    tally.count.fetch_add(1, Relaxed);
    let text = tally.text.get_or_init(|| {
        let (effect, remedy) = cause.explanation();
        format!("zone {:?} {effect}{detail}. {remedy}", truncated(zone, 200)).into()
    });
    if !tally.printed.swap(true, Relaxed) {
        print(text);
    }
    if let Some(engine) = Engine::running()
        && let Some(connection) = engine.client.connection()
        && tally.told.swap(connection.get(), Relaxed) != connection.get()
    {
        engine.client.warn(&format!("tracy-opencl: {text}"));
    }
}

/// One line on stderr.
pub fn print(line: &str) {
    os::write_stderr(&format!("tracy-opencl: {line}\n"));
}

pub fn count_shown(zones: u64, on_spill_row: bool) {
    SHOWN.fetch_add(zones, Relaxed);
    if on_spill_row {
        SPILLED.fetch_add(zones, Relaxed);
    }
}

pub fn statistics() -> Statistics {
    let count = |cause: Cause| TALLIES[cause as usize].count.load(Relaxed);
    Statistics {
        shown: SHOWN.load(Relaxed),
        spilled: SPILLED.load(Relaxed),
        no_event: count(Cause::NoEvent),
        no_profiling: count(Cause::NoProfiling),
        failed: count(Cause::Failed),
        bad_times: count(Cause::BadTimes),
        unfinished: count(Cause::Unfinished) + count(Cause::TooManyPending),
        dropped: [
            Cause::TooDeep,
            Cause::OutOfRows,
            Cause::ViewerLeft,
            Cause::NotRunning,
        ]
        .map(count)
        .iter()
        .sum(),
        renamed: count(Cause::TooManyNames),
    }
}
