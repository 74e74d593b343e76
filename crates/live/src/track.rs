//! One thread's zones in one context. Begin and End go out as they happen, and times later.
//!
//! Each Begin and each End takes the next 16-bit query id. Their times go out in the same order, so
//! the ids are found by counting, and none is stored.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use os::locks::lock;
use record::Timing;
use record::list::trim;
use record::text::truncated;
use record::time::HostTime;

use crate::client::Connection;
use crate::detached::Finished;
use crate::entry::{Entries, Entry, Work};
use crate::locations::Location;
use crate::notices::Cause;
use crate::placement::{Backlog, Urgency};
use crate::row::Row;
use crate::shedding::{ITEM_BYTES, Load};
use crate::tracy::Tracy;

const MAX_DEPTH: usize = 256;
/// From the first figure on there are just enough ids for every open zone to end. Making room goes
/// down to the second, so 32,000 zones keep their place while they wait.
const QUERIES_IN_FLIGHT: (u64, u64) = ((1 << 16) - 2 * MAX_DEPTH as u64 - 16, 64_512);
/// Further events take no id, so their number has limits of its own.
const ENTRIES_IN_FLIGHT: (usize, usize) = (1 << 16, 64_000);
/// Entries that leave a full track at a time.
const EVICTION: u64 = 1024;
/// What a Begin or an End takes in the client, with its time, and how many are accounted for at a time.
const QUERY_BYTES: u64 = 2 * ITEM_BYTES;
const ACCOUNTED: u64 = 1024;
/// Leaves room for a row's suffix within what the viewer can show.
const MAX_NAME: usize = 900;

/// A zone that has begun. It is plain data, which C programs hold too.
#[derive(Clone, Copy, Debug)]
pub struct Zone {
    pub number: u64,
    pub location: &'static Location,
    pub not_before: HostTime,
}

/// Why a zone cannot begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotReady {
    NoViewer,
    TooDeep,
    BufferFull,
    /// Try again after [`Client::wait_for_replay`](crate::client::Client::wait_for_replay).
    Replaying,
}

#[derive(Debug, Default)]
pub struct Track {
    /// Its context's.
    name: Arc<str>,
    /// How many tracks its context had before it.
    pub ordinal: usize,
    viewer: Option<Connection>,
    is_announced: bool,
    row: Option<Row>,
    backlog: Backlog,
    /// Zones numbered below this belong to a viewer or a context that has gone.
    valid_from: u64,
    queries: u64,
    newest_finished: u64,
    /// Zones that have left the row, and how many of their entries may have changed.
    detached: Entries,
    changed: usize,
    finished: Finished,
    /// The trees of open zones that lost their place when an earlier zone ended, by the zone's number.
    unplaced: Vec<(u64, Vec<Entry>)>,
}

impl Track {
    /// Its zones and commands are numbered from `first`.
    pub fn new(name: &str, ordinal: usize, first: u64) -> Self {
        Self {
            name: truncated(name, MAX_NAME).into(),
            ordinal,
            backlog: Backlog::starting_at(first),
            valid_from: first,
            ..Self::default()
        }
    }

    pub fn has_open_zone(&self) -> bool {
        !self.backlog.open.is_empty() || !self.unplaced.is_empty()
    }

    /// Whether it asked for a row in vain. All its zones then go to overlap rows.
    pub fn has_no_row(&self) -> bool {
        self.row.as_ref().is_some_and(|row| row.id().is_none())
    }

    /// Notices a change of viewer. Returns the number below which no command is wanted any more.
    #[inline(always)]
    pub fn follow(&mut self, tracy: &Tracy) -> u64 {
        let viewer = tracy.client.connection();
        if viewer != self.viewer {
            self.change_viewer(tracy, viewer);
        }
        self.valid_from
    }

    /// A new viewer knows nothing of the zones so far.
    #[cold]
    fn change_viewer(&mut self, tracy: &Tracy, viewer: Option<Connection>) {
        let end = self.backlog.end;
        let lost = std::mem::replace(&mut self.backlog, Backlog::starting_at(end));
        let lost = lost.entries.iter().chain(&self.detached);
        tracy.notices.report_zones(Cause::ViewerLeft, lost);
        (self.detached, self.valid_from) = (Entries::new(), end);
        self.unplaced.clear();
        (self.viewer, self.is_announced) = (viewer, false);
        if let Some(row) = &mut self.row {
            row.answered = self.queries;
        }
    }

    /// Returns false, and its row keeps its name, if the row shows another context's zones too.
    pub fn rename(&mut self, tracy: &Tracy, name: &str) -> bool {
        self.name = truncated(name, MAX_NAME).into();
        let id = self.row.as_ref().and_then(Row::id);
        id.is_none_or(|id| lock(&tracy.rows).rename(&tracy.client, id, self.row_name()))
    }

    fn row_name(&self) -> String {
        record::viewer::thread_row(&self.name, self.ordinal)
    }

    /// Whether the next zone would push unfinished ones off the row. Collect first, if you can.
    pub fn is_full(&self) -> bool {
        self.exceeds(QUERIES_IN_FLIGHT.0, ENTRIES_IN_FLIGHT.0)
    }

    fn exceeds(&self, queries: u64, entries: usize) -> bool {
        let lacks_ids = |row: &Row| self.queries - row.answered >= queries;
        self.row.as_ref().is_some_and(lacks_ids) || self.backlog.entries.len() >= entries
    }

    /// Opens a zone. Tracy credits it to the calling thread.
    #[inline(always)]
    pub fn begin(
        &mut self,
        tracy: &Tracy,
        location: &'static Location,
        call_stack: u32,
        not_before: HostTime,
    ) -> Result<Zone, NotReady> {
        let (zone, unsent) = self.open(tracy, location, not_before)?;
        if let Some((row, query)) = unsent {
            tracy.client.begin(row, query, location, call_stack);
        }
        Ok(zone)
    }

    /// As [`Track::begin`], but gives the Begin's row and query. Send it before anything else is done here.
    #[inline(always)]
    pub fn open(
        &mut self,
        tracy: &Tracy,
        location: &'static Location,
        not_before: HostTime,
    ) -> Result<(Zone, Option<(u8, u16)>), NotReady> {
        self.follow(tracy);
        if !self.is_announced
            || tracy.client.shedding.sheds(Load::Commands)
            || self.is_full()
            || self.backlog.open.len() >= MAX_DEPTH
        {
            self.get_ready(tracy, location)?;
        }
        let unsent = self.next_query(tracy);
        let number = self.backlog.begin(location, not_before);
        let zone = Zone {
            number,
            location,
            not_before,
        };
        Ok((zone, unsent))
    }

    #[cold]
    fn get_ready(&mut self, tracy: &Tracy, zone: &Location) -> Result<(), NotReady> {
        if self.backlog.open.len() >= MAX_DEPTH {
            tracy.notices.report(Cause::TooDeep, zone.name(), "");
            return Err(NotReady::TooDeep);
        }
        if self.viewer.is_some() && tracy.client.is_full_for(Load::Commands) {
            tracy.leave_out_zone(zone.name());
            return Err(NotReady::BufferFull);
        }
        self.make_room(tracy);
        let viewer = self.viewer.ok_or(NotReady::NoViewer)?;
        if !self.is_announced {
            let (name, mut rows) = (self.row_name(), lock(&tracy.rows));
            let take = || rows.take(name, os::threads::number());
            let row = self.row.get_or_insert_with(take);
            row.answered = self.queries;
            let announce = |id| rows.announce(&tracy.client, viewer, id);
            self.is_announced = row.id().is_none_or(announce);
        }
        self.is_announced.then_some(()).ok_or(NotReady::Replaying)
    }

    #[inline(always)]
    fn next_query(&mut self, tracy: &Tracy) -> Option<(u8, u16)> {
        let row = self.row.as_ref()?.id()?;
        self.queries += 1;
        if self.queries.is_multiple_of(ACCOUNTED) {
            let bytes = ACCOUNTED * QUERY_BYTES;
            tracy.client.account(Load::Commands, bytes);
        }
        Some((row, (self.queries - 1) as u16))
    }

    /// Gives the zone a command, and returns the number for [`Track::set_times`]. Without
    /// `is_running`, it is one that will have no times. `None` if the zone's viewer has gone.
    #[inline(always)]
    pub fn add(&mut self, tracy: &Tracy, zone: Zone, is_running: bool) -> Option<u64> {
        let work = |number| match is_running {
            true => Work::Running(number),
            false => Work::Untimed,
        };
        if self.backlog.entries.len() >= ENTRIES_IN_FLIGHT.0 {
            self.make_room(tracy);
        }
        let Some(depth) = self.depth_of(zone) else {
            return self.add_to_ended(tracy, zone, is_running);
        };
        let of = (zone.location, zone.not_before);
        Some(self.backlog.add(depth, of, work))
    }

    /// An enclosing zone ended first and took this one's place along. It gets another.
    #[cold]
    fn add_to_ended(&mut self, tracy: &Tracy, zone: Zone, is_running: bool) -> Option<u64> {
        if zone.number < self.follow(tracy) {
            return None;
        }
        // On the row it would become the child of a zone that began after it.
        let is_enclosed = self.backlog.open.last() > Some(&zone.number);
        let own = self.unplaced_index(zone);
        let again = self.begin(tracy, zone.location, 0, zone.not_before).ok()?;
        let command = self.add(tracy, again, is_running);
        self.end(tracy, again);
        if is_enclosed || own.is_some() {
            let mut tree = self.take_tree(again.number);
            match own {
                Some(own) => self.unplaced[own].1.extend(tree.pop().map(|entry| Entry {
                    opens_zone: false,
                    ..entry
                })),
                None => self.unplaced.push((zone.number, tree)),
            }
        }
        command
    }

    /// Leaves markers in the place of the last entries, which are the tree of the zone with this
    /// number. Those of a zone whose start has gone out must stay.
    fn take_tree(&mut self, number: u64) -> Vec<Entry> {
        let from = number.wrapping_sub(self.backlog.first()) as usize;
        let entries = &mut self.backlog.entries;
        let Some(root) = entries.get(from).filter(|root| root.opens_zone) else {
            return Vec::new();
        };
        let depth = root.depth;
        let own = entries.range_mut(from..).filter(|its| its.depth >= depth);
        own.map(|entry| Entry {
            work: std::mem::replace(&mut entry.work, Work::Untimed),
            depth: entry.depth - depth,
            ..*entry
        })
        .collect()
    }

    fn unplaced_index(&self, zone: Zone) -> Option<usize> {
        self.unplaced.iter().position(|its| its.0 == zone.number)
    }

    #[inline(always)]
    fn depth_of(&self, zone: Zone) -> Option<usize> {
        let open = &self.backlog.open;
        open.iter().rposition(|&number| number == zone.number)
    }

    /// Tracy ends the innermost zone, so those that began later lose their place, and take their
    /// commands along. They show on an overlap row when they end.
    #[inline(always)]
    pub fn end(&mut self, tracy: &Tracy, zone: Zone) {
        self.follow(tracy);
        let Some(depth) = self.depth_of(zone) else {
            if let Some(own) = self.unplaced_index(zone) {
                self.detached.extend(self.unplaced.swap_remove(own).1);
                self.changed = usize::MAX;
            }
            return;
        };
        for inner in (depth + 1..self.backlog.open.len()).rev() {
            let number = self.backlog.open[inner];
            let tree = self.take_tree(number);
            let is_command = |its: &Entry| matches!(its.work, Work::Running(_) | Work::Timed(_));
            if tree.iter().any(is_command) {
                self.unplaced.push((number, tree));
            }
            self.end_innermost(tracy);
        }
        self.end_innermost(tracy);
    }

    #[inline(always)]
    fn end_innermost(&mut self, tracy: &Tracy) {
        self.backlog.open.pop();
        if let Some((row, query)) = self.next_query(tracy) {
            tracy.client.end(row, query);
        }
    }

    /// Takes a command's times, for the next [`Track::place`]. Returns its zone's name.
    #[inline(always)]
    pub fn set_times(&mut self, command: u64, timing: Option<&Timing>) -> Option<&'static str> {
        if let (Some(timing), Some(row)) = (timing, &mut self.row) {
            row.placer.rate_error = timing.rate_error.into();
            self.newest_finished = self.newest_finished.max(command);
        }
        let is_it = |entry: &Entry| matches!(entry.work, Work::Running(its) if its == command);
        let index = command.wrapping_sub(self.backlog.first()) as usize;
        let entry = match self.backlog.entries.get(index).is_some_and(is_it) {
            true => &mut self.backlog.entries[index],
            false => self.find_moved(command, is_it)?,
        };
        entry.work = timing.map_or(Work::Untimed, |timing| Work::Timed(timing.span));
        Some(entry.location.name())
    }

    /// Detached entries stand by number, but for the events of zones that enclosed detached ones.
    fn find_moved(&mut self, command: u64, is_it: impl Fn(&Entry) -> bool) -> Option<&mut Entry> {
        if command < self.valid_from {
            return None;
        }
        let age = |entry: &Entry| (command as u32).wrapping_sub(entry.number) as i32;
        let mut unplaced = self.unplaced.iter_mut().flat_map(|(_, tree)| tree);
        if let Some(entry) = unplaced.find(|entry| is_it(entry)) {
            return Some(entry);
        }
        let mut index = self.detached.partition_point(|entry| age(entry) > 0);
        if !self.detached.get(index).is_some_and(&is_it) {
            if let Some(index) = self.backlog.entries.iter().position(&is_it) {
                return self.backlog.entries.get_mut(index);
            }
            index = self.detached.iter().position(is_it)?;
        }
        self.changed = self.changed.max(index + 1);
        self.detached.get_mut(index)
    }

    /// Sends every time that can be sent. Zones from before `overdue` show what has finished in them.
    pub fn place(&mut self, tracy: &Tracy, overdue: HostTime) {
        self.send(tracy, overdue, 0);
    }

    fn send(&mut self, tracy: &Tracy, overdue_before: HostTime, evict_below: u64) {
        self.follow(tracy);
        let (Some(row), Some(viewer), true) = (&mut self.row, self.viewer, self.is_announced)
        else {
            return;
        };
        row.follow(viewer);
        let urgency = Urgency {
            newest_finished: self.newest_finished,
            evict_below,
            overdue_before,
        };
        let earlier = self.detached.len();
        let to = (&tracy.client, &tracy.notices);
        row.place(to, &mut self.backlog, urgency, &mut self.detached);
        if self.detached.is_empty() {
            return;
        }
        let changed = std::mem::take(&mut self.changed);
        let has_deadline = overdue_before != HostTime::default();
        let reach = if has_deadline { usize::MAX } else { changed };
        for run in [earlier..usize::MAX, 0..reach] {
            self.finished
                .take_from(&mut self.detached, run, overdue_before);
        }
        if !self.finished.is_empty() {
            let bytes = self.finished.len() as u64 * 2 * QUERY_BYTES;
            tracy.client.account(Load::Commands, bytes);
            lock(&tracy.rows).queue(&self.name, viewer, row.id().is_some(), &mut self.finished);
            tracy.has_overlapping.store(true, Relaxed);
        }
    }

    /// Frees query ids, by detaching zones if need be.
    #[cold]
    pub fn make_room(&mut self, tracy: &Tracy) {
        let mut evict_below = 0;
        while self.exceeds(QUERIES_IN_FLIGHT.1, ENTRIES_IN_FLIGHT.1) {
            self.send(tracy, HostTime(i64::MAX), evict_below);
            if self.backlog.first() + EVICTION == evict_below {
                return;
            }
            evict_below = self.backlog.first() + EVICTION;
        }
    }

    /// Gives back the memory that a burst of zones took.
    pub fn trim(&mut self) {
        trim(&mut self.backlog.entries);
        trim(&mut self.detached);
        self.finished = Finished::default();
    }

    /// Ends the open zones, makes markers of those that still wait, and gives up the row.
    /// Returns a number above all of its own.
    pub fn close(mut self, tracy: &Tracy) -> u64 {
        self.follow(tracy);
        while !self.backlog.open.is_empty() {
            self.end_innermost(tracy);
        }
        self.detached
            .extend(self.unplaced.drain(..).flat_map(|(_, tree)| tree));
        let entries = self.backlog.entries.iter_mut().chain(&mut self.detached);
        entries.for_each(|entry| *entry = entry.settled(0));
        self.changed = usize::MAX;
        self.place(tracy, HostTime::default());
        if let Some(row) = self.row {
            let unaccounted = self.queries % ACCOUNTED * QUERY_BYTES;
            tracy.client.account(Load::Commands, unaccounted);
            lock(&tracy.rows).give_back(row);
        }
        self.backlog.end
    }
}
