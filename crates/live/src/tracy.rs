//! What all tracks of one client share.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use os::locks::{lock, lock_patiently};
use record::Source;

use crate::client::Client;
use crate::locations::{Location, Locations};
use crate::notices::{Audience, Cause, Notices};
use crate::rows::{Rows, SHORT_FROM};
use crate::shedding::Load;

/// There must be one for each client, since it hands out the client's context ids.
#[derive(Debug)]
pub struct Tracy {
    pub client: Client,
    pub notices: Notices,
    pub(crate) rows: Mutex<Rows>,
    pub(crate) has_overlapping: AtomicBool,
    pub(crate) locations: Locations,
    left_out: LeftOut,
}

/// What the client was not given, since its buffer was full. The notices count the zones.
#[derive(Debug, Default)]
struct LeftOut {
    calls: AtomicU64,
    /// Some of it was left out with no viewer connected.
    had_no_viewer: AtomicBool,
    /// The calls and zones that the last total told of.
    told: AtomicU64,
}

impl Tracy {
    pub fn new(client: Client, audience: Audience) -> Self {
        Self {
            client,
            notices: Notices::new(audience),
            rows: Mutex::default(),
            has_overlapping: false.into(),
            locations: Locations::default(),
            left_out: LeftOut::default(),
        }
    }

    /// The one location for `source`. Past the limit, all new sources share one.
    pub fn location(&self, source: Source<'_>) -> &'static Location {
        self.locations.of_zone(source).unwrap_or_else(|shared| {
            self.notices.report(Cause::TooManyNames, source.name, "");
            shared
        })
    }

    /// Whether a context with this many tracks should give an ended thread's to a new one. With no
    /// viewer no rows are taken, so their number has a limit of its own.
    pub fn is_short_of_rows(&self, tracks: usize) -> bool {
        tracks >= SHORT_FROM || lock(&self.rows).are_short()
    }

    /// Says it on stderr and to the viewer.
    #[cold]
    pub fn tell(&self, text: &str) {
        os::say(text);
        if self.client.is_recording() {
            self.client.warn(&format!("tracy-opencl: {text}"));
        }
    }

    /// Does what tracks have left to do with no lock held: messages, and overlap rows. It never sleeps.
    pub fn flush(&self) {
        if self.has_overlapping.load(Relaxed) && self.has_overlapping.swap(false, Relaxed) {
            lock(&self.rows).show_overlapping((&self.client, &self.notices), false);
        }
        self.notices.tell(&self.client);
    }

    /// As [`Tracy::flush`], and what that has deferred. Call it regularly, after placing every track.
    pub fn update(&self) {
        self.client.account(Load::Calls, 0);
        if let Some(viewer) = self.client.connection() {
            // Starts the count, so that a thread's first zone seldom has to sit it out.
            self.client.replay_time_left(viewer);
        }
        if let Some(mut rows) = lock_patiently(&self.rows) {
            rows.show_overlapping((&self.client, &self.notices), true);
        }
        self.notices.tell(&self.client);
        // A late viewer hears of its gap once, without waiting for the program to end.
        let left_out = &self.left_out;
        let is_untold = left_out.had_no_viewer.load(Relaxed) && left_out.told.load(Relaxed) == 0;
        if is_untold && !self.is_shedding() {
            self.tell_what_was_left_out();
        }
    }

    /// Whether items are being left out. Only [`Tracy::update`] then sees that a viewer has connected, or has taken enough.
    pub fn is_shedding(&self) -> bool {
        // Calls go first.
        self.client.shedding.sheds(Load::Calls) && self.client.is_recording()
    }

    #[cold]
    pub(crate) fn leave_out_zone(&self, name: &str) {
        self.notices.report(self.why_full(), name, "");
    }

    #[cfg(feature = "bundled")]
    #[cold]
    pub(crate) fn leave_out_call(&self) {
        let cause = self.why_full();
        if self.left_out.calls.fetch_add(1, Relaxed) == 0 {
            self.tell(match cause {
                Cause::NoViewer => "the buffer for a viewer is full, so calls, plots and memory are left out while none is connected; see --viewer-buffer",
                _ => "the viewer is too slow, so calls, plots and memory are left out until it has caught up; see --viewer-buffer",
            });
        }
    }

    fn why_full(&self) -> Cause {
        if self.client.awaiting_viewer().is_none() {
            return Cause::ViewerTooSlow;
        }
        self.left_out.had_no_viewer.store(true, Relaxed);
        Cause::NoViewer
    }

    /// How many zones were left out, since the client's buffer was full.
    pub fn zones_left_out(&self) -> u64 {
        self.notices.count(Cause::NoViewer) + self.notices.count(Cause::ViewerTooSlow)
    }

    /// Gives the totals, unless they are as last time. Call it at the end.
    pub fn tell_what_was_left_out(&self) {
        let (calls, zones) = (self.left_out.calls.load(Relaxed), self.zones_left_out());
        if self.left_out.told.swap(calls + zones, Relaxed) == calls + zones {
            return;
        }
        let why = match self.left_out.had_no_viewer.load(Relaxed) {
            true => "no viewer was connected in time, so the trace",
            false => "the viewer was too slow, and",
        };
        self.tell(&match self.notices.audience {
            Audience::Author => format!("{why} lacks {zones} zones"),
            Audience::LauncherUser => format!(
                "{why} lacks {calls} calls and {zones} commands or zones; the other outputs have them"
            ),
        });
    }

    /// As [`Tracy::update`], and defers nothing.
    pub fn finish(&self) {
        self.client.wait_for_replay();
        self.update();
    }
}
