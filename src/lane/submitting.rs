//! The side of a lane that the program's thread drives: it sends Begin and End as they happen.

use std::ptr::NonNull;
use std::sync::MutexGuard;
use std::sync::atomic::Ordering::Relaxed;

use super::Lane;
use crate::client::{Client, Connection};
use crate::device::Command;
use crate::diagnostics::{self, Cause};
use crate::driver::{Driver, Event, Handle};
use crate::engine::Engine;
use crate::gpu_ctx::GpuCtx;
use crate::locations::Location;
use crate::locks::lock;
use crate::os;
use crate::poll::Fault;
use crate::query_ring::{MAX_DEPTH, QueryRing, RECORDS_WHEN_SHORT};
use crate::record::{Record, Records, Work, push};
use crate::row::Row;
use crate::time::HostTime;

/// Whose a lane is. The default is nobody's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seat {
    pub context: u64,
    pub thread: u64,
}

#[derive(Default)]
pub struct Submitting {
    pub seat: Seat,
    /// How many lanes its context had before it.
    pub ordinal: usize,
    pub(super) ring: QueryRing<Command>,
    /// The viewer that the ring's zones were sent to.
    pub(super) connection: Option<Connection>,
    /// How often the viewer has changed, and how many ids had been used at the last change.
    pub(super) changes: (u64, u64),
    /// Commands that no viewer will see.
    pub(super) unseen: Records<Command>,
    /// A time that has passed.
    pub(super) recent: HostTime,
    /// The outer `None` is a row not asked for yet; the inner one, a row not to be had.
    row: Option<Option<u8>>,
    is_announced: bool,
    /// A row on its way to the collecting side.
    pub(super) new_row: Option<Row>,
    is_observed: bool,
}

impl Submitting {
    pub(super) fn open(&mut self, seat: Seat, ordinal: usize, is_observed: bool) {
        self.ordinal = ordinal;
        (self.seat, self.is_observed, self.recent) = (seat, is_observed, os::now());
        self.changes = (1, self.ring.queries());
    }

    /// Ends the open zones, and takes no more.
    pub(super) fn close(&mut self) {
        if let Some(engine) = Engine::running()
            && self.follow(&engine.client).is_some()
        {
            for depth in (0..self.ring.depth()).rev() {
                // The layer's zone is open only during an enqueue call, which is no fault.
                if self.is_observed {
                    self.ring.add_excuse(depth, Location::anonymous());
                }
                self.end_innermost(&engine.client);
            }
        }
        self.seat = Seat::default();
    }

    /// Frees what a closed lane holds, once the collecting side has taken its records.
    pub(super) fn clear(&mut self) {
        self.ring.reset(&mut Records::new());
        *self = Self {
            ring: std::mem::take(&mut self.ring),
            ..Self::default()
        };
    }

    /// A thread that was moved off its row by a renaming stays until its open zones have ended.
    pub fn is_for(&self, seat: Seat) -> bool {
        self.seat == seat || (self.seat == Seat { thread: 0, ..seat } && self.ring.depth() > 0)
    }

    /// Whether another thread could go on where this one's has ended.
    pub fn is_free_to_take(&self) -> bool {
        self.seat.thread != 0 && self.ring.depth() == 0
    }

    pub fn row(&self) -> Option<u8> {
        self.row.flatten()
    }

    /// Notices a change of viewer. A new one knows nothing of the zones so far.
    #[inline]
    pub fn follow(&mut self, client: &Client) -> Option<Connection> {
        let connection = client.connection();
        if connection != self.connection {
            self.change_viewer(connection);
        }
        connection
    }

    #[cold]
    fn change_viewer(&mut self, connection: Option<Connection>) {
        self.ring.reset(&mut self.unseen);
        self.changes = (self.changes.0 + 1, self.ring.queries());
        (self.connection, self.is_announced) = (connection, false);
    }

    #[inline]
    pub fn is_short(&self, lane: &Lane) -> bool {
        let answered = lane.answered.load(Relaxed).max(self.changes.1);
        self.ring.is_short(answered) || self.unseen.len() >= RECORDS_WHEN_SHORT
    }

    #[inline]
    pub fn is_too_deep(&self) -> bool {
        self.ring.depth() >= MAX_DEPTH
    }

    /// Returns the zone's number and a time before it, or `None` with no viewer.
    #[inline(always)]
    pub fn begin(
        &mut self,
        context: &GpuCtx,
        location: &'static Location,
        call_stack: u32,
    ) -> Option<(u64, HostTime)> {
        let client = &context.engine.client;
        self.follow(client)?;
        if !self.is_announced {
            self.announce_row(context)?;
        }
        let not_before = self.recent;
        Some((
            self.begin_on_row(client, location, call_stack, not_before),
            not_before,
        ))
    }

    #[cold]
    fn announce_row(&mut self, context: &GpuCtx) -> Option<()> {
        let (engine, connection) = (context.engine, self.connection?);
        let name = context.row_name(self.ordinal);
        let mut rows = lock(&engine.rows);
        if self.row.is_none() {
            let row = rows.take(name, self.seat.thread);
            self.row = Some(row.id());
            self.new_row = Some(row);
        }
        if let Some(id) = self.row() {
            rows.announce(&engine.client, connection, id);
        }
        drop(rows);
        // Announcing may have waited, and the viewer changed meanwhile.
        self.is_announced = self.follow(&engine.client) == Some(connection);
        self.is_announced.then_some(())
    }

    #[inline(always)]
    fn begin_on_row(
        &mut self,
        client: &Client,
        location: &'static Location,
        call_stack: u32,
        not_before: HostTime,
    ) -> u64 {
        let (number, query) = self.ring.begin(location, not_before);
        if let Some(row) = self.row() {
            client.begin(row, query, location, call_stack);
        }
        number
    }

    #[inline]
    fn end_innermost(&mut self, client: &Client) {
        let query = self.ring.end();
        if let Some(row) = self.row() {
            client.end(row, query);
        }
    }

    /// Keeps a command that no viewer will see, for the observer.
    #[inline]
    pub fn add_unseen(&mut self, command: Record<Command>) {
        push(&mut self.unseen, command);
    }
}

/// A zone that has begun. It is plain data, which C programs hold too.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Zone {
    pub lane: &'static Lane,
    pub driver: &'static Driver,
    pub location: &'static Location,
    pub number: u64,
    pub not_before: HostTime,
}

impl Zone {
    /// # Safety
    /// `event` must be null or live.
    #[inline]
    pub unsafe fn set_event(&self, event: Handle) {
        let (Some(engine), Some(event)) = (Engine::running(), NonNull::new(event)) else {
            return;
        };
        // SAFETY: the caller vouches for the handle.
        match unsafe { Event::retain(self.driver, event) } {
            Ok(event) => {
                let work = Work::Running(Command { event, tag: 0 });
                let mut side = lock(&self.lane.submitting);
                match side.ring.newest_without_event(self.number) {
                    Some(zone) => zone.work = work,
                    None => self.add_further(side, engine, work),
                }
            }
            Err(status) => {
                Fault::CallFailed("clRetainEvent", status).report(self.location.name());
                self.add_further(lock(&self.lane.submitting), engine, Work::Untimed);
            }
        }
    }

    #[inline(never)]
    fn add_further(
        &self,
        mut side: MutexGuard<'_, Submitting>,
        engine: &Engine,
        work: Work<Command>,
    ) {
        let refused = self.add(&mut side, &engine.client, self.record(work));
        let is_short = side.is_short(self.lane);
        // Releasing the event may call the program back.
        drop((side, refused));
        if is_short {
            self.lane.collect(super::Pass::MakeRoom);
        }
    }

    #[inline]
    pub fn end(&self) {
        if let Some(engine) = Engine::running() {
            self.end_under(&mut lock(&self.lane.submitting), &engine.client);
        }
    }

    /// Gives the zone its only command, or none if enqueueing failed, and ends it.
    #[inline]
    pub fn end_with(self, command: Option<Record<Command>>) {
        let Some(engine) = Engine::running() else {
            return std::mem::forget(command);
        };
        let mut side = lock(&self.lane.submitting);
        let record = command.unwrap_or_else(|| self.record(Work::Untimed));
        let refused = self.add(&mut side, &engine.client, record);
        self.end_under(&mut side, &engine.client);
        match refused {
            Some(command) if side.is_observed => side.add_unseen(command),
            refused => drop((side, refused)),
        }
    }

    #[inline]
    fn record(&self, work: Work<Command>) -> Record<Command> {
        let Self {
            location,
            not_before,
            ..
        } = *self;
        Record {
            location,
            not_before,
            work,
            call_ns: 0,
            depth: 0,
            opens_zone: false,
        }
    }

    /// Hands `event` back if the zone's viewer or context has gone.
    #[inline]
    fn add(
        &self,
        side: &mut Submitting,
        client: &Client,
        event: Record<Command>,
    ) -> Option<Record<Command>> {
        if let Some(depth) = side.ring.depth_of(self.number) {
            side.ring.add(Record {
                depth: depth as u16,
                ..event
            });
            return None;
        }
        side.follow(client);
        if !side.ring.is_valid(self.number) || side.seat == Seat::default() {
            return Some(event);
        }
        if side.is_too_deep() {
            diagnostics::report(Cause::TooDeep, self.location.name(), format_args!(""));
            return Some(event);
        }
        // An enclosing zone ended first and took this one's place along. It gets another.
        let depth = side.ring.depth() as u16;
        side.begin_on_row(client, self.location, 0, self.not_before);
        side.ring.add(Record { depth, ..event });
        side.end_innermost(client);
        None
    }

    #[inline]
    fn end_under(&self, side: &mut Submitting, client: &Client) {
        side.follow(client);
        if side.ring.is_innermost(self.number) {
            side.end_innermost(client);
        } else {
            self.end_out_of_order(side, client);
        }
    }

    /// Tracy ends the innermost zone, so any that are still open inside must end first.
    #[cold]
    fn end_out_of_order(&self, side: &mut Submitting, client: &Client) {
        let Some(depth) = side.ring.depth_of(self.number) else {
            return;
        };
        for inner in (depth + 1..side.ring.depth()).rev() {
            side.ring.add_excuse(inner, self.location);
            side.end_innermost(client);
        }
        side.end_innermost(client);
    }
}
