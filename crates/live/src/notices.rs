//! Counts every zone that is not shown as it should be, and tells each cause once.

use std::fmt::Display;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use record::Fault;
use record::text::truncated;

use crate::client::Client;
use crate::entry::Entry;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    NoEvent,
    NoProfiling,
    Failed,
    BadTimes,
    BadQueue,
    Unfinished,
    TooManyPending,
    TooDeep,
    OutOfRows,
    ViewerLeft,
    NotRunning,
    NoViewer,
    ViewerTooSlow,
    TooManyPrograms,
    TooManyNames,
}

impl Cause {
    const COUNT: usize = Self::TooManyNames as usize + 1;

    /// What happened to the zone, and the remedy.
    fn explanation(self) -> (&'static str, &'static str) {
        match self {
            Self::NoEvent => (
                "has no event, and shows as a marker",
                "Give it its command's event (TracyCLZoneSetEvent, set_event) before it ends, or cover all that a queue is given with TracyCLQueueZone or queue_zone!.",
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
            Self::BadQueue => (
                "shows as a marker, since the driver refused its queue",
                "Give it a live queue.",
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
            Self::NoViewer => (
                "and later ones are left out while no viewer is connected, since the buffer for one is full",
                "Connect a viewer earlier, record on demand, or raise TRACY_OPENCL_VIEWER_BUFFER.",
            ),
            Self::TooManyPrograms => (
                "and later new kernels show without their source, since there are too many programs",
                "Build fewer programs.",
            ),
            Self::ViewerTooSlow => (
                "and later ones are left out until the viewer, which is too slow, has caught up",
                "Use a faster link, open fewer zones, or raise TRACY_OPENCL_VIEWER_BUFFER.",
            ),
            Self::TooManyNames => (
                "and all later new names share one name, since the viewer holds no more",
                "Keep counters and other changing text out of zone names.",
            ),
        }
    }
}

impl From<Fault> for Cause {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Failed(_) => Self::Failed,
            Fault::NoProfiling => Self::NoProfiling,
            Fault::Unfinished => Self::Unfinished,
            Fault::TooManyPending => Self::TooManyPending,
            Fault::ProgramEnding => Self::NotRunning,
            _ => Self::BadTimes,
        }
    }
}

/// Who reads the messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Audience {
    /// They wrote the zones, and can use a remedy.
    #[default]
    Author,
    /// They trace a program as it is, and the other outputs have what a viewer misses.
    LauncherUser,
}

#[derive(Debug, Default)]
struct Notice {
    count: AtomicU64,
    /// Of the first case.
    text: OnceLock<String>,
    is_printed: AtomicBool,
    /// The viewer connection that was last told.
    told: AtomicU64,
}

#[derive(Debug, Default)]
pub struct Notices {
    pub(crate) audience: Audience,
    by_cause: [Notice; Cause::COUNT],
    /// A bit for each cause with a case that has not been told.
    untold: AtomicU64,
    /// Zones with their device times, and those of them that are on an overlap row.
    pub shown: AtomicU64,
    pub overlapping: AtomicU64,
}

impl Notices {
    pub(crate) fn new(audience: Audience) -> Self {
        Self {
            audience,
            ..Self::default()
        }
    }

    /// It may be called under any lock. [`Tracy::flush`](crate::Tracy::flush) does the telling.
    #[cold]
    pub fn report(&self, cause: Cause, zone: &str, detail: impl Display) {
        let notice = &self.by_cause[cause as usize];
        notice.count.fetch_add(1, Relaxed);
        let ((effect, remedy), zone) = (cause.explanation(), truncated(zone, 200));
        notice.text.get_or_init(|| match self.audience {
            Audience::Author => format!("zone {zone:?} {effect}{detail:#}. {remedy}"),
            Audience::LauncherUser => format!("in Tracy, command {zone:?} {effect}{detail}"),
        });
        let concerns_everyone = matches!(
            cause,
            Cause::OutOfRows
                | Cause::NoViewer
                | Cause::ViewerTooSlow
                | Cause::TooManyPrograms
                | Cause::TooManyNames
        );
        if concerns_everyone || self.audience == Audience::Author {
            self.untold.fetch_or(1 << cause as u32, Release);
        }
    }

    pub(crate) fn report_zones<'a>(
        &self,
        cause: Cause,
        entries: impl IntoIterator<Item = &'a Entry>,
    ) {
        for zone in entries.into_iter().filter(|entry| entry.opens_zone) {
            self.report(cause, zone.location.name(), "");
        }
    }

    pub fn count(&self, cause: Cause) -> u64 {
        self.by_cause[cause as usize].count.load(Relaxed)
    }

    pub(crate) fn tell(&self, client: &Client) {
        if self.untold.load(Relaxed) == 0 {
            return;
        }
        let untold = self.untold.swap(0, Acquire);
        for (cause, notice) in self.by_cause.iter().enumerate() {
            let Some(text) = notice.text.get().filter(|_| untold & 1 << cause != 0) else {
                continue;
            };
            if !notice.is_printed.swap(true, Relaxed) {
                os::say(text);
            }
            if let Some(viewer) = client.connection()
                && notice.told.swap(viewer.get(), Relaxed) != viewer.get()
            {
                client.warn(&format!("tracy-opencl: {text}"));
            }
        }
    }
}
