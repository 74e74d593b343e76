//! The submitting side of a row: zones that wait for their times, and their query ids.
//!
//! Each Begin and each End takes the next 16-bit id. Their times go out in the same order, so the
//! collecting side finds the ids by counting, and none is stored.

use crate::locations::Location;
use crate::placement::Backlog;
use crate::record::{Record, Records, Work, append, push, trim};
use crate::time::HostTime;

/// Zones up to this many keep their place on the row while they wait.
pub const ZONES_IN_FLIGHT: u64 = 32_000;
pub const MAX_DEPTH: usize = 256;
/// Leaves ids for every open zone to end, and room to collect before zones must be detached.
const QUERIES_WHEN_SHORT: u64 = (1 << 16) - 2 * MAX_DEPTH as u64 - 16;
/// Further events take no id, so their number has a limit of its own.
pub const RECORDS_WHEN_SHORT: usize = 1 << 16;

#[derive(Debug)]
pub struct QueryRing<C> {
    /// Records that the collecting side has not taken yet.
    inbox: Records<C>,
    /// Numbers are never reused, so one names its zone even after the ring was reset.
    next_number: u64,
    /// Zones numbered below this belong to a viewer or a context that has gone.
    valid_from: u64,
    open: Vec<u64>,
    queries: u64,
}

impl<C> Default for QueryRing<C> {
    fn default() -> Self {
        Self {
            inbox: Records::new(),
            next_number: 0,
            valid_from: 0,
            open: Vec::new(),
            queries: 0,
        }
    }
}

impl<C> QueryRing<C> {
    /// How many ids have been handed out, ever.
    pub fn queries(&self) -> u64 {
        self.queries
    }

    #[inline]
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// `answered` is how many ids have been given their time.
    #[inline]
    pub fn is_short(&self, answered: u64) -> bool {
        self.queries - answered >= QUERIES_WHEN_SHORT || self.inbox.len() >= RECORDS_WHEN_SHORT
    }

    #[inline]
    pub fn is_valid(&self, zone: u64) -> bool {
        zone >= self.valid_from
    }

    /// The depth of `zone`, if it has not ended.
    #[inline]
    pub fn depth_of(&self, zone: u64) -> Option<usize> {
        self.open.iter().rposition(|&open| open == zone)
    }

    /// Returns the new zone's number, and the id for its Begin.
    #[inline]
    pub fn begin(&mut self, location: &'static Location, not_before: HostTime) -> (u64, u16) {
        let (number, depth) = (self.next_number, self.open.len() as u16);
        let work = Work::NoEvent;
        self.push(Record {
            location,
            not_before,
            work,
            call_ns: 0,
            depth,
            opens_zone: true,
        });
        self.open.push(number);
        (number, self.next_query())
    }

    #[inline]
    pub fn is_innermost(&self, zone: u64) -> bool {
        self.open.last() == Some(&zone)
    }

    /// The record of the open `zone`, if it is the newest and has room for an event.
    #[inline]
    pub fn newest_without_event(&mut self, zone: u64) -> Option<&mut Record<C>> {
        let is_newest = zone + 1 == self.next_number && self.is_innermost(zone);
        self.inbox
            .back_mut()
            .filter(|record| is_newest && matches!(record.work, Work::NoEvent))
    }

    /// Gives an event to the open zone at `event.depth`.
    #[inline]
    pub fn add(&mut self, event: Record<C>) {
        let zone = self.open.get(usize::from(event.depth)).copied();
        match zone.and_then(|zone| self.newest_without_event(zone)) {
            Some(zone) => {
                *zone = Record {
                    opens_zone: true,
                    ..event
                }
            }
            None => self.push(event),
        }
    }

    /// Says that the open zone at `depth` may end with no event, through no fault of its own.
    pub fn add_excuse(&mut self, depth: usize, location: &'static Location) {
        let (not_before, work, depth) = (HostTime::default(), Work::Untimed, depth as u16);
        self.push(Record {
            location,
            not_before,
            work,
            call_ns: 0,
            depth,
            opens_zone: false,
        });
    }

    /// Ends the innermost zone, and returns the id for its End.
    #[inline]
    pub fn end(&mut self) -> u16 {
        self.open.pop();
        self.next_query()
    }

    /// Moves the new records to the collecting side.
    #[inline]
    pub fn hand_over(&mut self, backlog: &mut Backlog<C>) {
        append(&mut backlog.records, &mut self.inbox);
        backlog.end = self.next_number;
        backlog.open.clone_from(&self.open);
    }

    pub fn trim(&mut self) {
        trim(&mut self.inbox);
    }

    /// Forgets the open zones, and moves the new records to `rest`.
    pub fn reset(&mut self, rest: &mut Records<C>) {
        append(rest, &mut self.inbox);
        self.inbox.shrink_to_fit();
        self.open.clear();
        self.valid_from = self.next_number;
    }

    #[inline]
    fn push(&mut self, record: Record<C>) {
        push(&mut self.inbox, record);
        self.next_number += 1;
    }

    #[inline]
    fn next_query(&mut self) -> u16 {
        self.queries += 1;
        (self.queries - 1) as u16
    }
}
