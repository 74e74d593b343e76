//! One thread's zones in one context.
//!
//! A lane has two sides, each under its own lock, so that submitting never waits for the driver
//! calls of collecting. Lanes are pooled and never freed: a zone may outlive its context.

mod collecting;
mod submitting;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use collecting::Collecting;
pub use collecting::{Pass, Waiting};
pub use submitting::{Seat, Submitting, Zone};

use crate::diagnostics;
use crate::driver::Handle;
use crate::gpu_ctx::GpuCtx;
use crate::locks::{lock, lock_patiently, try_lock};

static POOL: Mutex<Vec<&'static Lane>> = Mutex::new(Vec::new());

/// Aligned so that two threads' lanes share no cache line.
#[derive(Default)]
#[repr(align(128))]
pub struct Lane {
    pub submitting: Mutex<Submitting>,
    collecting: Mutex<Option<Box<Collecting>>>,
    /// How many query ids are free again.
    answered: AtomicU64,
    /// Its context closed while a pass was stuck in the driver. That pass finishes the job.
    must_close: AtomicBool,
    /// Its thread calls collect, so other threads need not disturb it.
    pub collects_itself: AtomicBool,
}

impl Lane {
    pub fn open(context: &Arc<GpuCtx>, seat: Seat, ordinal: usize) -> &'static Self {
        let lane = lock(&POOL)
            .pop()
            .unwrap_or_else(|| Box::leak(Box::default()));
        *lock(&lane.collecting) = Some(Box::new(Collecting::new(context.clone())));
        lock(&lane.submitting).open(seat, ordinal, context.is_observed());
        lane.collects_itself.store(false, Relaxed);
        lane
    }

    /// Returns `None`, and does nothing, if another thread is collecting this lane.
    #[inline]
    pub fn collect(&'static self, pass: Pass) -> Option<Waiting> {
        let mut collecting = match pass {
            Pass::Quick | Pass::Background => try_lock(&self.collecting),
            Pass::Thorough | Pass::MakeRoom => lock_patiently(&self.collecting),
        }?;
        let waiting = collecting.as_mut()?.collect(self, pass);
        if self.must_close.load(Relaxed) {
            self.finish_closing(collecting);
        }
        Some(waiting)
    }

    /// Shows what has finished, gives up the rest, and returns the lane to the pool.
    pub fn close(&'static self) {
        let Some(mut submitting) = lock_patiently(&self.submitting) else {
            return;
        };
        submitting.close();
        drop(submitting);
        let collecting = lock_patiently(&self.collecting).or_else(|| {
            diagnostics::print(
                "the driver is holding up a context's last zones; they show if it returns",
            );
            self.must_close.store(true, Relaxed);
            try_lock(&self.collecting)
        });
        if let Some(collecting) = collecting {
            self.finish_closing(collecting);
        }
    }

    #[cold]
    fn finish_closing(&'static self, mut side: MutexGuard<'_, Option<Box<Collecting>>>) {
        self.must_close.store(false, Relaxed);
        let collecting = side.take();
        drop(side);
        if let Some(collecting) = collecting {
            collecting.close(self);
            lock(&POOL).push(self);
        }
    }

    /// Counts our references to `event`, and lets go of none until `then` has returned.
    pub fn with_references<T>(&self, event: Handle, then: impl FnOnce(u32) -> T) -> T {
        let mut collecting = lock_patiently(&self.collecting);
        let side = collecting.as_mut().and_then(|side| side.as_mut());
        then(side.map_or(0, |side| side.references_to(self, event)))
    }
}
