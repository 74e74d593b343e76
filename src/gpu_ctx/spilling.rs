//! Sends a context's detached zones to spill rows.

use std::sync::atomic::Ordering::Relaxed;

use super::GpuCtx;
use crate::client::Connection;
use crate::detached::Finished;
use crate::diagnostics::{self, Cause};
use crate::locations::Location;
use crate::locks::{lock, lock_patiently};
use crate::rows::Source;

/// The finished zones of the threads that have no row. Spilled thread by thread, each thread's
/// earlier zones would need a further row.
#[derive(Default)]
pub struct Rowless {
    viewer: Option<Connection>,
    finished: Finished,
}

impl GpuCtx {
    /// Leaves `finished` as it is if its viewer has gone or, unless it `may_wait`, has only just come.
    pub fn spill(
        &self,
        viewer: Connection,
        finished: &mut Finished,
        has_markers: bool,
        may_wait: bool,
    ) {
        let client = &self.engine.client;
        if client.connection() == Some(viewer)
            && (may_wait || client.replay_time_left(viewer).is_zero())
        {
            let source = Source {
                name: &self.name(),
                has_markers,
            };
            lock(&self.engine.rows).spill(client, viewer, source, finished);
        }
    }

    /// Takes the zones of a thread that has no row, for [`GpuCtx::spill_rowless`].
    pub fn spill_later(&self, viewer: Connection, finished: &mut Finished) {
        let mut rowless = lock(&self.rowless);
        if self.lane_count.load(Relaxed) == 0 {
            // The context has closed without this lane.
            return self.spill(viewer, finished, false, true);
        }
        if rowless.viewer.replace(viewer) != Some(viewer) {
            self.drop_finished(&mut rowless.finished);
        }
        rowless.finished.absorb(finished);
    }

    pub(super) fn spill_rowless(&self) {
        if let Some(Rowless {
            viewer: Some(viewer),
            finished,
        }) = lock_patiently(&self.rowless).as_deref_mut()
        {
            self.spill(*viewer, finished, false, true);
            self.drop_finished(finished);
        }
    }

    /// Counts the zones that were waiting for a spill row when their viewer left.
    pub fn drop_finished(&self, finished: &mut Finished) {
        finished.drain(|span, tree| {
            let zones = tree
                .iter()
                .filter(|record| span.is_some() && record.opens_zone);
            zones.for_each(|zone| self.count_unseen(zone.location));
        });
    }

    /// An observer has had the zone all the same.
    pub fn count_unseen(&self, zone: &Location) {
        if !self.is_observed() {
            diagnostics::report(Cause::ViewerLeft, zone.name(), format_args!(""));
        }
    }
}
