//! What all tracks of one client share.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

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
}

impl Tracy {
    pub fn new(client: Client, audience: Audience) -> Self {
        let (rows, has_overlapping, locations) = Default::default();
        Self {
            client,
            notices: Notices::new(audience),
            rows,
            has_overlapping,
            locations,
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
    #[inline]
    pub fn flush(&self) {
        if self.has_overlapping.load(Relaxed) && self.has_overlapping.swap(false, Relaxed) {
            lock(&self.rows).show_overlapping((&self.client, &self.notices), false);
        }
        self.notices.tell(&self.client);
    }

    /// As [`Tracy::flush`], and what that has put off. Call it regularly, after placing every track.
    pub fn tend(&self) {
        self.client.shedding.add(Load::Calls, 0);
        if let Some(viewer) = self.client.connection() {
            // Starts the count, so that a thread's first zone seldom has to sit it out.
            self.client.replay_time_left(viewer);
        }
        if let Some(mut rows) = lock_patiently(&self.rows) {
            rows.show_overlapping((&self.client, &self.notices), true);
        }
        self.notices.tell(&self.client);
    }

    /// Whether items are left out for a slow viewer. Only [`Tracy::tend`] then sees it catch up.
    pub fn is_shedding(&self) -> bool {
        // Calls go first.
        self.client.shedding.sheds(Load::Calls) && self.client.may_have_viewer()
    }

    /// As [`Tracy::tend`], and puts nothing off.
    pub fn finish(&self) {
        self.client.wait_for_replay();
        self.tend();
    }
}
