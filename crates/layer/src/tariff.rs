//! When a device's prices are measured, and the commands that have come before that.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use opencl_sys::CL_QUEUE_CONTEXT;
use os::background;
use os::locks::{lock, lock_patiently, try_lock};
use record::{Cost, Nesting};
use timing::Habits;
use timing::driver::info;

use crate::arguments::{Below, Ptr};
use crate::prices::Prices;
use crate::trial::Trial;

/// Our commands may be stuck behind one that waits for the program, which must then go on.
const PATIENCE: Duration = Duration::from_millis(250);
/// Fewer commands than this cost less than a trial.
const TRIED_AFTER: u64 = 256;
/// Its charge is too small to be worth a trial that nobody has asked for. This is the least that has been seen.
const POCL_PRICES: Prices = Prices::flat(500);

/// What the summary can say of a command's charge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Known,
    /// It will be [settled](Tariff::settle) soon.
    Owed,
    Unknown,
}

/// One device's.
#[derive(Debug)]
pub struct Tariff {
    prices: OnceLock<Prices>,
    /// `None` where we enqueue nothing of our own.
    trial: Option<Trial>,
    /// What serves until there are prices.
    interim: Prices,
    interim_standing: Standing,
    /// The commands that have come before the prices, and at how many to try measuring.
    early: AtomicU64,
    due_at: AtomicU64,
    /// Held by the thread that measures.
    measuring: Mutex<()>,
}

impl Tariff {
    pub fn new(habits: &Habits, is_processor: bool, can_fill: bool, has_budget: bool) -> Self {
        // Unasked, commands of our own go only to the driver on which that has been tried and matters.
        let is_tried = (has_budget || habits.is_nvidia) && can_fill && !habits.forbids_probes;
        let (trial, interim, interim_standing) = match is_processor {
            true if habits.is_pocl => (Trial::Batches, POCL_PRICES, Standing::Known),
            true => (Trial::Batches, POCL_PRICES, Standing::Unknown),
            false if is_tried => (Trial::Calls, Prices::FEARED, Standing::Owed),
            false => (Trial::Calls, Prices::FEARED, Standing::Unknown),
        };
        Self {
            prices: OnceLock::new(),
            trial: is_tried.then_some(trial),
            interim,
            interim_standing,
            early: 0.into(),
            due_at: if is_tried { TRIED_AFTER } else { u64::MAX }.into(),
            measuring: Mutex::default(),
        }
    }

    #[inline]
    pub fn prices(&self) -> (&Prices, Standing) {
        let measured = self.prices.get().map(|prices| (prices, Standing::Known));
        measured.unwrap_or((&self.interim, self.interim_standing))
    }

    /// For commands that cost something.
    #[inline]
    pub fn note(&self, count: u64) {
        if self.trial.is_some() && self.prices.get().is_none() {
            self.early.fetch_add(count, Relaxed);
        }
    }

    /// True for one caller, who should then try to [measure](Tariff::measure).
    #[inline]
    pub fn is_due(&self, affords: impl Fn(u64) -> bool) -> bool {
        let count = self.early.load(Relaxed);
        let is_affordable = || self.charges_afterwards() || affords(Trial::BATCHES_NS);
        let later = |due_at| (count >= due_at && is_affordable()).then_some(count + count / 8);
        self.due_at.fetch_update(Relaxed, Relaxed, later).is_ok()
    }

    /// It is tried once.
    ///
    /// # Safety
    /// The queue must be live, and of `device`, which must have OpenCL 1.2.
    #[cold]
    pub unsafe fn measure(self: &Arc<Self>, below: Below, queue: Ptr, device: Ptr) -> Option<()> {
        self.due_at.store(u64::MAX, Relaxed);
        let trial = self.trial?;
        let (retain, release) = (below.clRetainContext?, below.clReleaseContext?);
        // SAFETY: the queue keeps its context alive, and from then on our reference does.
        let context = unsafe {
            let context =
                info::<usize>(below.clGetCommandQueueInfo?, queue, CL_QUEUE_CONTEXT).ok()?;
            (retain(context as Ptr) == 0).then_some(context)?
        };
        // SAFETY: one of the two calls below gives up that reference.
        let let_go = move || _ = unsafe { release(context as Ptr) };
        let (tariff, device) = (self.clone(), device as usize);
        let deadline = os::now() + PATIENCE.as_nanos() as i64;
        let work = move || {
            let _measuring = lock(&tariff.measuring);
            // SAFETY: the context is live, and keeps its device so.
            let prices = unsafe { trial.run(below, context as Ptr, device as Ptr, deadline) };
            prices.map(|prices| tariff.prices.set(prices));
            let_go();
        };
        if !background::run_for(PATIENCE, work) {
            let_go();
        }
        Some(())
    }

    /// What the commands that came before the prices have cost, if those are known now.
    pub fn settle<'a>(&self, zones: Option<&'a Nesting>) -> Cost<'a> {
        let price = |prices: &Prices| prices.event_with_times * self.take_owed();
        let events_ns = self.prices.get().map_or(0, price);
        Cost {
            at: os::now(),
            own_ns: 0,
            events_ns,
            avoidable_ns: events_ns,
            unpriced: 0,
            zones,
        }
    }

    /// Whether the commands without a price are enough to matter, or the trial is still under way.
    pub fn is_unsettled(&self) -> bool {
        (self.charges_afterwards() && self.early.load(Relaxed) >= TRIED_AFTER)
            || try_lock(&self.measuring).is_none()
    }

    /// Whether the commands that come before the prices are charged once those are known.
    fn charges_afterwards(&self) -> bool {
        self.interim_standing == Standing::Owed
    }

    fn take_owed(&self) -> u64 {
        self.early.swap(0, Relaxed) * u64::from(self.charges_afterwards())
    }

    /// As [`Tariff::settle`], and counts those that will never have a price.
    pub fn settle_last(&self) -> Cost<'static> {
        // The driver's destructors come next.
        drop(lock_patiently(&self.measuring));
        let priced = self.settle(None);
        Cost {
            unpriced: self.take_owed(),
            ..priced
        }
    }
}
