//! When a device's prices are measured, and the commands that have come before that.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use opencl_sys::CL_QUEUE_CONTEXT;
use os::background;
use os::locks::{lock, lock_patiently};
use record::{Cost, Nesting};
use timing::Habits;
use timing::driver::info;

use crate::arguments::{Below, Ptr};
use crate::prices::Prices;
use crate::trial::Trial;

/// Our commands may be stuck behind one that waits for the program, which must then go on.
const PATIENCE: Duration = Duration::from_millis(250);
/// About the highest that has been seen on a processor.
const PROCESSOR_PRICES: Prices = Prices::flat(800);

/// One device's.
#[derive(Debug)]
pub struct Tariff {
    prices: OnceLock<Prices>,
    /// `None` where we enqueue nothing of our own.
    trial: Option<Trial>,
    /// They serve a budget until there are real ones.
    feared: Prices,
    /// Fewer commands than this cost less than the trial.
    worth_it_from: u64,
    /// The commands that came before the prices, and at how many to try measuring.
    unpriced: AtomicU64,
    due_at: AtomicU64,
    /// Held by the thread that measures.
    measuring: Mutex<()>,
}

impl Tariff {
    pub fn new(habits: &Habits, is_processor: bool, can_fill: bool, has_budget: bool) -> Self {
        let (trial, feared, worth_it_from) = match (is_processor, has_budget) {
            (false, _) => (Trial::Calls, Prices::FEARED, 256),
            (true, true) => (Trial::Batches, PROCESSOR_PRICES, 1 << 14),
            (true, false) => (Trial::Batches, PROCESSOR_PRICES, 1 << 16),
        };
        // Unasked, commands of our own go only to the drivers on which that has been tried.
        let is_wanted = has_budget || habits.is_nvidia || (is_processor && habits.is_pocl);
        let trial = Some(trial).filter(|_| is_wanted && can_fill && !habits.forbids_probes);
        Self {
            prices: OnceLock::new(),
            trial,
            feared,
            worth_it_from,
            unpriced: 0.into(),
            due_at: trial.map_or(u64::MAX, |_| worth_it_from).into(),
            measuring: Mutex::default(),
        }
    }

    #[inline]
    pub fn can_be_measured(&self) -> bool {
        self.trial.is_some()
    }

    /// With whether they have been measured.
    #[inline]
    pub fn prices(&self) -> (&Prices, bool) {
        let measured = self.prices.get();
        (measured.unwrap_or(&self.feared), measured.is_some())
    }

    /// For commands that would have cost something, had there been prices.
    #[inline]
    pub fn note_unpriced(&self, count: u64) {
        self.unpriced.fetch_add(count, Relaxed);
    }

    /// True for one caller, who should then try to [measure](Tariff::measure).
    #[inline]
    pub fn is_due(&self) -> bool {
        let count = self.unpriced.load(Relaxed);
        let later = |due_at| (count >= due_at).then_some(2 * count);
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
        let work = move || {
            let _measuring = lock(&tariff.measuring);
            // SAFETY: the context is live, and keeps its device so.
            let prices = unsafe { trial.run(below, context as Ptr, device as Ptr) };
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
        let (prices, count) = match self.prices.get() {
            Some(&prices) => (prices, self.unpriced.swap(0, Relaxed)),
            None => Default::default(),
        };
        Cost {
            at: os::now(),
            own_ns: 0,
            events_ns: count * prices.event_with_times,
            avoidable_ns: count * prices.event_with_times.saturating_sub(prices.bare_kernel),
            unpriced: 0,
            zones,
        }
    }

    /// Whether the commands without a price are enough to matter.
    pub fn is_unsettled(&self) -> bool {
        self.unpriced.load(Relaxed) >= self.worth_it_from
    }

    /// As [`Tariff::settle`], and counts those that will never have a price.
    pub fn settle_last(&self) -> Cost<'static> {
        // The driver's destructors come next.
        drop(lock_patiently(&self.measuring));
        let priced = self.settle(None);
        Cost {
            unpriced: self.unpriced.swap(0, Relaxed),
            ..priced
        }
    }
}
