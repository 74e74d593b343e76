//! The side of a lane that asks the driver for times and sends them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Lane;
use crate::client::Connection;
use crate::detached::Finished;
use crate::device::Command;
use crate::diagnostics::Cause;
use crate::driver::Handle;
use crate::gpu_ctx::GpuCtx;
use crate::locks::lock;
use crate::os;
use crate::placement::{Backlog, Urgency};
use crate::poll::{Poller, give_up, retry_stamped};
use crate::query_ring::{RECORDS_WHEN_SHORT, ZONES_IN_FLIGHT};
use crate::record::{Records, Work, append, trim};
use crate::row::Row;
use crate::time::{HostTime, MILLISECOND};

/// How long a zone may wait for the program to collect it, or for a sample of the clock.
const PATIENCE: i64 = 300 * MILLISECOND;
/// Unfinished commands that one lane keeps off its row. Beyond that, the oldest are given up.
const MAX_DETACHED: usize = 1 << 18;
/// Records that leave a full ring at a time.
const EVICTION: u64 = 1024;
/// The memory that a burst of zones took is given back after this many background passes with none.
const QUIET_PASSES_BEFORE_TRIM: u64 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// The program has just waited. It costs little if nothing has finished.
    Quick,
    /// Leaves the driver alone unless the program has gone quiet or zones have grown old.
    Background,
    /// Finds everything that has finished.
    Thorough,
    /// Frees query ids, by detaching zones if need be.
    MakeRoom,
}

/// What a lane still holds after a pass.
#[derive(Clone, Copy, Debug, Default)]
pub struct Waiting {
    pub has_zones: bool,
    pub for_clock: bool,
    /// Zones have arrived since the last background pass.
    pub is_active: bool,
}

pub struct Collecting {
    context: Arc<GpuCtx>,
    connection: Option<Connection>,
    changes: u64,
    row: Option<Row>,
    backlog: Backlog<Command>,
    /// No record below this number is running.
    running_from: u64,
    newest_finished: u64,
    /// How many ids the submitting side had used at the last hand-over.
    queries: u64,
    answered: u64,
    detached: Records<Command>,
    finished: Finished,
    unseen: Records<Command>,
    poller: Poller,
    /// Records handed over, ever, and as of the last background pass.
    arrivals: (u64, u64),
    quiet_passes: u64,
    last_sweep: HostTime,
}

impl Collecting {
    pub fn new(context: Arc<GpuCtx>) -> Self {
        Self {
            context,
            connection: None,
            changes: 0,
            row: None,
            backlog: Backlog::default(),
            running_from: 0,
            newest_finished: 0,
            queries: 0,
            answered: 0,
            detached: Records::new(),
            finished: Finished::default(),
            unseen: Records::new(),
            poller: Poller::default(),
            arrivals: (0, 0),
            quiet_passes: 0,
            last_sweep: HostTime::default(),
        }
    }

    #[inline]
    pub fn collect(&mut self, lane: &Lane, pass: Pass) -> Waiting {
        if pass == Pass::Quick {
            self.take_over(lane, self.poller.seen);
            self.advance(lane, false, Urgency::default());
            return self.waiting();
        }
        let now = os::now();
        self.take_over(lane, now);
        let is_active = self.waiting().is_active;
        let urgency = Urgency {
            overdue_before: now - PATIENCE,
            ..Urgency::default()
        };
        let was_waiting_for_clock = self.poller.awaits_clock;
        self.retry_stamped(urgency.overdue_before);
        match pass {
            Pass::Background => {
                self.arrivals.1 = self.arrivals.0;
                self.quiet_passes = if is_active { 0 } else { self.quiet_passes + 1 };
                if self.quiet_passes % QUIET_PASSES_BEFORE_TRIM == QUIET_PASSES_BEFORE_TRIM - 1 {
                    self.trim(lane);
                }
                let is_old = self.has_zone_older_than(urgency.overdue_before);
                let sweeps = is_old && self.last_sweep < urgency.overdue_before;
                if sweeps {
                    self.last_sweep = now;
                }
                if sweeps || !is_active || self.has_no_row() {
                    self.advance(lane, sweeps, urgency);
                } else {
                    self.place(
                        lane,
                        urgency,
                        if was_waiting_for_clock { usize::MAX } else { 0 },
                    );
                }
            }
            Pass::MakeRoom => self.make_room(lane, urgency),
            Pass::Quick | Pass::Thorough => self.advance(lane, true, Urgency::default()),
        }
        self.give_up_excess(lane, urgency);
        Waiting {
            is_active,
            ..self.waiting()
        }
    }

    pub fn close(mut self, lane: &Lane) {
        self.take_over(lane, HostTime::default());
        lock(&lane.submitting).clear();
        self.advance(lane, true, Urgency::default());
        self.retry_stamped(HostTime(i64::MAX));
        let origin = self.context.origin();
        let records = self
            .backlog
            .records
            .iter_mut()
            .chain(&mut self.detached)
            .chain(&mut self.unseen);
        records.for_each(|record| give_up(origin, record, Cause::Unfinished));
        self.place(lane, Urgency::default(), usize::MAX);
        self.spill(true);
        self.context.drop_finished(&mut self.finished);
        // Records are left only if the viewer has just gone.
        let left = self.backlog.records.iter().chain(&self.detached);
        for zone in left.filter(|record| matches!(record.work, Work::Timed(_))) {
            self.context.count_unseen(zone.location);
        }
        if let Some(row) = self.row {
            lock(&self.context.engine.rows).give_back(row);
        }
    }

    pub fn references_to(&mut self, lane: &Lane, event: Handle) -> u32 {
        self.take_over(lane, HostTime::default());
        let records = self
            .backlog
            .records
            .iter()
            .chain(&self.detached)
            .chain(&self.unseen);
        let holds = |work: &&Work<Command>| matches!(work, Work::Running(command) if command.event.handle() == event);
        records.map(|record| &record.work).filter(holds).count() as u32
    }

    #[inline]
    fn waiting(&self) -> Waiting {
        let queues = [&self.backlog.records, &self.detached, &self.unseen];
        Waiting {
            has_zones: queues.iter().any(|records| !records.is_empty())
                || !self.finished.is_empty(),
            for_clock: self.poller.awaits_clock,
            is_active: self.arrivals.0 != self.arrivals.1,
        }
    }

    fn trim(&mut self, lane: &Lane) {
        for records in [
            &mut self.backlog.records,
            &mut self.detached,
            &mut self.unseen,
        ] {
            trim(records);
        }
        if self.finished.is_empty() {
            self.finished = Finished::default();
        }
        let mut side = lock(&lane.submitting);
        side.ring.trim();
        trim(&mut side.unseen);
    }

    fn has_zone_older_than(&self, limit: HostTime) -> bool {
        let queues = [&self.backlog.records, &self.detached, &self.unseen];
        queues
            .iter()
            .filter_map(|records| records.front())
            .any(|oldest| oldest.not_before < limit)
    }

    /// Takes the new records. `past` is any time that has passed.
    #[inline]
    fn take_over(&mut self, lane: &Lane, past: HostTime) {
        let mut side = lock(&lane.submitting);
        if side.seat != Default::default() {
            side.follow(&self.context.engine.client);
        }
        side.recent = side.recent.max(past);
        let viewer_changed = side.changes.0 != self.changes;
        if viewer_changed {
            append(&mut self.unseen, &mut self.detached);
            append(&mut self.unseen, &mut self.backlog.records);
            (self.changes, self.answered) = side.changes;
            self.connection = side.connection;
        }
        if let Some(row) = side.new_row.take() {
            self.row = Some(row);
        }
        self.arrivals.0 += side.unseen.len() as u64 + (side.ring.queries() - self.queries);
        self.queries = side.ring.queries();
        append(&mut self.unseen, &mut side.unseen);
        side.ring.hand_over(&mut self.backlog);
        drop(side);
        if viewer_changed {
            self.forget_last_viewer();
        }
    }

    #[cold]
    fn forget_last_viewer(&mut self) {
        self.context.drop_finished(&mut self.finished);
        if !self.context.is_observed() {
            for zone in self.unseen.drain(..).filter(|record| record.opens_zone) {
                self.context.count_unseen(zone.location);
            }
            self.unseen.shrink_to_fit();
        }
    }

    /// Polls every queue of records, and shows what that makes possible.
    #[inline]
    fn advance(&mut self, lane: &Lane, thorough: bool, urgency: Urgency) {
        let origin = self.context.origin();
        // An in-order queue has no finished command behind an unfinished one.
        let sweeps = thorough && !origin.observer.is_some_and(|queue| queue.is_in_order());
        if !self.unseen.is_empty() {
            let progress = self.poller.poll(origin, &mut self.unseen, 0, sweeps);
            let reach = progress.map_or(0, |progress| progress.reach);
            remove_settled(&mut self.unseen, if thorough { usize::MAX } else { reach });
        }
        let mut detached_reach = if thorough { usize::MAX } else { 0 };
        if !self.detached.is_empty()
            && let Some(progress) = self.poller.poll(origin, &mut self.detached, 0, sweeps)
        {
            detached_reach = detached_reach.max(progress.reach);
            // A sample may have come since earlier zones began to wait. Shown after these, they
            // would need another spill row.
            if self.poller.awaits_clock {
                retry_stamped(origin, &mut self.detached, HostTime::default());
                detached_reach = usize::MAX;
            }
        }
        let first = self.backlog.first();
        let from = self.running_from.saturating_sub(first) as usize;
        let records = &mut self.backlog.records;
        let from = from
            + records
                .range(from.min(records.len())..)
                .take_while(|r| !matches!(r.work, Work::Running(_)))
                .count();
        self.running_from = first + from as u64;
        if let Some(progress) = self.poller.poll(origin, records, from, sweeps)
            && let Some(index) = progress.newest_timed
        {
            self.newest_finished = self.newest_finished.max(first + index as u64);
        }
        self.place(lane, urgency, detached_reach);
    }

    /// `detached_reach` is how many detached records may have changed.
    #[inline]
    fn place(&mut self, lane: &Lane, urgency: Urgency, detached_reach: usize) {
        let client = &self.context.engine.client;
        let (Some(row), Some(connection)) = (&mut self.row, self.connection) else {
            return;
        };
        // The viewer may have changed, or the client stopped, while the driver was asked.
        if client.connection() != Some(connection) {
            return;
        }
        row.follow(connection);
        (row.answered, row.placer.rate_error) = (self.answered, self.poller.rate_error);
        let urgency = Urgency {
            newest_finished: self.newest_finished,
            ..urgency
        };
        let detached_before = self.detached.len();
        row.place(client, &mut self.backlog, urgency, &mut self.detached);
        self.answered = match row.id() {
            Some(_) => row.answered,
            None => self
                .queries
                .saturating_sub(2 * self.backlog.records.len() as u64),
        };
        lane.answered.store(self.answered, Relaxed);
        if !self.detached.is_empty() {
            for run in [detached_before..usize::MAX, 0..detached_reach] {
                self.finished
                    .take_from(&mut self.detached, run, urgency.overdue_before);
            }
        }
        if !self.finished.is_empty() {
            self.spill(false);
        }
    }

    fn has_no_row(&self) -> bool {
        self.row.as_ref().is_some_and(|row| row.id().is_none())
    }

    fn spill(&mut self, may_wait: bool) {
        match self.connection {
            Some(connection) if self.has_no_row() => {
                self.context.spill_later(connection, &mut self.finished)
            }
            Some(connection) => self
                .context
                .spill(connection, &mut self.finished, true, may_wait),
            None => {}
        }
    }

    fn retry_stamped(&mut self, give_up_before: HostTime) {
        if self.poller.awaits_clock {
            let origin = self.context.origin();
            self.poller.awaits_clock =
                retry_stamped(origin, &mut self.backlog.records, give_up_before)
                    | retry_stamped(origin, &mut self.detached, give_up_before);
        }
    }

    #[cold]
    fn make_room(&mut self, lane: &Lane, urgency: Urgency) {
        self.advance(lane, false, urgency);
        if self.is_overfull() {
            // A finished zone is better off with an older sample of the clock than detached,
            // and with a newer one better still.
            self.context.sample_clock_if(self.poller.awaits_clock);
            self.retry_stamped(HostTime(i64::MAX));
            self.place(
                lane,
                Urgency {
                    overdue_before: HostTime(i64::MAX),
                    ..urgency
                },
                usize::MAX,
            );
        }
        while self.is_overfull() {
            let first = self.backlog.first();
            self.place(
                lane,
                Urgency {
                    evict_below: first + EVICTION,
                    ..urgency
                },
                0,
            );
            if self.backlog.first() == first {
                break;
            }
        }
    }

    fn give_up_excess(&mut self, lane: &Lane, urgency: Urgency) {
        if self.detached.len().max(self.unseen.len()) <= MAX_DETACHED {
            return;
        }
        let origin = self.context.origin();
        for records in [&mut self.detached, &mut self.unseen] {
            let excess = records.len().saturating_sub(MAX_DETACHED);
            records
                .range_mut(..excess)
                .for_each(|record| give_up(origin, record, Cause::TooManyPending));
        }
        remove_settled(&mut self.unseen, usize::MAX);
        self.place(lane, urgency, usize::MAX);
    }

    fn is_overfull(&self) -> bool {
        self.queries - self.answered > 2 * ZONES_IN_FLIGHT + 512
            || self.backlog.records.len() > 2 * RECORDS_WHEN_SHORT
    }
}

/// Removes the records in `records[..reach]` that wait for nothing.
#[inline]
fn remove_settled(records: &mut Records<Command>, reach: usize) {
    let reach = reach.min(records.len());
    let mut kept = 0;
    for index in 0..reach {
        if records[index].is_pending() {
            records.swap(kept, index);
            kept += 1;
        }
    }
    records.drain(kept..reach);
}
