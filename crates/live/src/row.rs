//! Sends one row's times, and keeps its clock tied to Tracy's.

use std::sync::atomic::Ordering::Relaxed;

use crate::client::{Client, Connection};
use crate::entry::Entries;
use crate::locations::Location;
use crate::notices::{Cause, Notices};
use crate::placement::{Backlog, Placer, Timeline, Urgency};
use crate::shedding::{ITEM_BYTES, Load};
use record::time::{HostTime, MICROSECOND, MILLISECOND};

// Tracy's C API does not tell how its clock runs, only what it reads now. So a new anchor moves
// later zones by however far the two clocks have drifted, and needs a gap that can take it up.
const ANCHOR_LIFE: i64 = 50 * MILLISECOND;
/// After this long, zones are moved to make the gap.
const ANCHOR_OVERDUE: i64 = 250 * MILLISECOND;
const WORST_DRIFT_PPM: i64 = 100;
const LIKELY_DRIFT_PPM: i64 = 10;
const MAX_FORCED_ROOM: i64 = 3 * MICROSECOND;
/// Tracy reads its clock after taking a lock, so a slower call is a bad anchor.
const QUICK_ANCHOR: i64 = 400;
const ANCHOR_TRIES: usize = 16;

#[derive(Clone, Copy, Debug)]
struct Anchor {
    at: HostTime,
    /// How much later than true it may show zones.
    error: i64,
}

/// One Tracy GPU context, as one viewer knows it.
#[derive(Debug)]
pub struct Row {
    /// `None` for a thread that got no row, all of whose zones are detached.
    id: Option<u8>,
    /// Whether Begin and End are sent with their times, and not when the zone is submitted.
    is_overlap: bool,
    connection: Option<Connection>,
    pub placer: Placer,
    anchor: Option<Anchor>,
    /// How many query ids have been given their time.
    pub answered: u64,
}

impl Row {
    pub fn new(id: Option<u8>, is_overlap: bool) -> Self {
        let placer = id.map_or_else(Placer::full, |_| Placer::default());
        Self {
            id,
            is_overlap,
            connection: None,
            placer,
            anchor: None,
            answered: 0,
        }
    }

    pub fn id(&self) -> Option<u8> {
        self.id
    }

    /// Starts afresh if the viewer is a new one.
    pub fn follow(&mut self, connection: Connection) {
        if self.connection != Some(connection) {
            *self = Self {
                connection: Some(connection),
                answered: self.answered,
                ..Self::new(self.id, self.is_overlap)
            };
        }
    }

    pub fn place(
        &mut self,
        (client, notices): (&Client, &Notices),
        backlog: &mut Backlog,
        urgency: Urgency,
        detached: &mut Entries,
    ) {
        let Some(id) = self.id else {
            let nowhere = &mut Nowhere(notices);
            return self.placer.place(backlog, urgency, nowhere, detached);
        };
        let mut writer = Writer {
            client,
            notices,
            id,
            is_overlap: self.is_overlap,
            anchor: &mut self.anchor,
            answered: &mut self.answered,
            now: None,
            shown: 0,
        };
        self.placer.place(backlog, urgency, &mut writer, detached);
        if writer.shown > 0 {
            notices.shown.fetch_add(writer.shown, Relaxed);
            if self.is_overlap {
                notices.overlapping.fetch_add(writer.shown, Relaxed);
            }
        }
    }
}

struct Writer<'a> {
    client: &'a Client,
    notices: &'a Notices,
    id: u8,
    is_overlap: bool,
    anchor: &'a mut Option<Anchor>,
    answered: &'a mut u64,
    /// Read at most once, and only when an anchor may be due.
    now: Option<HostTime>,
    shown: u64,
}

impl Writer<'_> {
    fn time(&mut self, at: HostTime) {
        self.client.time(self.id, *self.answered as u16, at);
        *self.answered += 1;
    }

    #[cold]
    fn renew_anchor(&mut self) {
        for _ in 0..ANCHOR_TRIES {
            let at = os::now();
            self.client.anchor(self.id, at);
            let error = os::now() - at;
            *self.anchor = Some(Anchor { at, error });
            self.client.account(Load::Commands, ITEM_BYTES);
            if error <= QUICK_ANCHOR {
                return;
            }
        }
    }
}

impl Timeline for Writer<'_> {
    fn holds_places(&self) -> bool {
        !self.is_overlap
    }

    fn begin(&mut self, location: &'static Location, at: HostTime) {
        if self.is_overlap {
            self.client
                .begin(self.id, *self.answered as u16, location, 0);
        }
        self.time(at);
    }

    fn end(&mut self, at: HostTime, is_marker: bool) {
        if self.is_overlap {
            self.client.end(self.id, *self.answered as u16);
        }
        self.time(at);
        self.shown += u64::from(!is_marker);
    }

    #[inline(always)]
    fn reanchor(&mut self, last: HostTime, next: HostTime) -> i64 {
        let Some(anchor) = *self.anchor else {
            self.renew_anchor();
            return 0;
        };
        if next - anchor.at < ANCHOR_LIFE {
            return 0;
        }
        let age = *self.now.get_or_insert_with(os::now) - anchor.at;
        // An anchor serves the times that are nearest to it.
        if next - anchor.at < age / 2 {
            return 0;
        }
        let drift = |ppm: i64| age / 1_000_000 * ppm;
        let forced = || drift(LIKELY_DRIFT_PPM).min(MAX_FORCED_ROOM);
        let room = match drift(WORST_DRIFT_PPM) + anchor.error {
            safe if safe <= next - last => safe,
            _ if age < ANCHOR_OVERDUE => return 0,
            _ => forced().max(next - last) + anchor.error,
        };
        self.renew_anchor();
        room
    }

    fn zone_has_no_event(&mut self, location: &'static Location) {
        self.notices.report(Cause::NoEvent, location.name(), "");
    }
}

struct Nowhere<'a>(&'a Notices);

impl Timeline for Nowhere<'_> {
    fn holds_places(&self) -> bool {
        false
    }

    fn begin(&mut self, _: &'static Location, _: HostTime) {}

    fn end(&mut self, _: HostTime, _: bool) {}

    fn reanchor(&mut self, _: HostTime, _: HostTime) -> i64 {
        0
    }

    fn zone_has_no_event(&mut self, _: &'static Location) {}

    fn parent_has_no_row(&mut self, location: &'static Location) {
        self.0.report(Cause::OutOfRows, location.name(), "");
    }
}
