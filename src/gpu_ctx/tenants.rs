//! Which thread has which of a context's lanes.

use std::sync::MutexGuard;
use std::sync::atomic::Ordering::Relaxed;

use super::GpuCtx;
use crate::diagnostics::{self, Cause};
use crate::lane::{Lane, Pass, Seat, Submitting};
use crate::locations::Location;
use crate::locks::lock;
use crate::rows::SHORT_FROM;
use crate::threads::{self, Life};

pub struct Tenant {
    pub lane: &'static Lane,
    thread: u64,
    life: Life,
}

impl GpuCtx {
    pub(super) fn lanes(&self) -> Vec<&'static Lane> {
        lock(&self.tenants)
            .iter()
            .flatten()
            .map(|tenant| tenant.lane)
            .collect()
    }

    /// The first lane from `index` on whose own thread does not collect it.
    pub(super) fn next_unattended_lane(&self, index: usize) -> Option<(usize, &'static Lane)> {
        let tenants = lock(&self.tenants);
        let mut rest = tenants.iter().flatten().enumerate().skip(index);
        rest.find(|(_, tenant)| {
            !tenant.lane.collects_itself.load(Relaxed) || tenant.life.has_ended()
        })
        .map(|(index, tenant)| (index, tenant.lane))
    }

    #[inline(always)]
    pub(super) fn own_lane_with_room(
        &self,
        zone: &Location,
    ) -> Option<(&'static Lane, MutexGuard<'static, Submitting>)> {
        if let Some((lane, seat)) = threads::cached_lane(self.id) {
            let side = lock(&lane.submitting);
            if side.seat == seat && !side.is_short(lane) {
                return Some((lane, side));
            }
        }
        self.find_lane_with_room(zone)
    }

    #[cold]
    fn find_lane_with_room(
        &self,
        zone: &Location,
    ) -> Option<(&'static Lane, MutexGuard<'static, Submitting>)> {
        let seat = Seat {
            context: self.id,
            thread: threads::this_thread(),
        };
        let Some(lane) = self.lane_for(seat) else {
            diagnostics::report(Cause::NotRunning, zone.name(), format_args!(""));
            return None;
        };
        threads::cache_lane(self.id, lane);
        if lock(&lane.submitting).is_short(lane) {
            lane.collect(Pass::MakeRoom);
        }
        let side = lock(&lane.submitting);
        if !side.is_for(seat) {
            // The context was closed or renamed meanwhile.
            drop(side);
            return self.find_lane_with_room(zone);
        }
        if !side.is_short(lane) {
            return Some((lane, side));
        }
        drop(side);
        diagnostics::report(Cause::TooManyPending, zone.name(), format_args!(""));
        None
    }

    fn lane_for(&self, seat: Seat) -> Option<&'static Lane> {
        // It takes the dynamic loader's lock, whose holder may be waiting for ours.
        let life = Life::of_this_thread();
        let mut tenants = lock(&self.tenants);
        let tenants = tenants.as_mut()?;
        let mut ordinal = tenants.len();
        for own in tenants.iter().filter(|tenant| tenant.thread == seat.thread) {
            let side = lock(&own.lane.submitting);
            if side.is_for(seat) {
                return Some(own.lane);
            }
            ordinal = side.ordinal;
        }
        // With no viewer no rows are taken, so the number of lanes has a limit of its own.
        let is_short = tenants.len() >= SHORT_FROM || lock(&self.engine.rows).are_short();
        let is_vacant = |tenant: &&mut Tenant| {
            is_short && tenant.life.has_ended() && lock(&tenant.lane.submitting).is_free_to_take()
        };
        if let Some(tenant) = tenants.iter_mut().find(is_vacant) {
            lock(&tenant.lane.submitting).seat = seat;
            tenant.lane.collects_itself.store(false, Relaxed);
            (tenant.thread, tenant.life) = (seat.thread, life);
            return Some(tenant.lane);
        }
        let lane = Lane::open(&self.this.upgrade()?, seat, ordinal);
        tenants.push(Tenant {
            lane,
            thread: seat.thread,
            life,
        });
        self.lane_count.store(tenants.len(), Relaxed);
        Some(lane)
    }
}
