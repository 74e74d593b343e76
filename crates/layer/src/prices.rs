//! What a driver charges for timing a command, measured on queues of our own.
//!
//! It charges inside the enqueue call. A fill of four bytes costs what a kernel does, and needs no build.

use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use opencl_sys::{CL_MEM_READ_WRITE, CL_QUEUE_CONTEXT, CL_QUEUE_PROFILING_ENABLE};
use os::background;
use os::locks::{lock, lock_patiently};
use record::{Cost, Nesting};
use timing::driver::info;

use crate::arguments::{Below, Ptr};

/// Measuring takes about 2 ms, so it waits until a device has had this many commands.
const MEASURED_AFTER: u64 = 256;
/// About what our own code takes for a timed command that stands alone, with cold caches.
pub const OWN_PRICE_NS: u64 = 3_000;
pub const FEARED_PRICE_NS: u64 = Prices::FEARED.event_with_times + OWN_PRICE_NS;
/// Our commands may be stuck behind one that waits for the program, which must then go on.
const PATIENCE: Duration = Duration::from_millis(250);
const ROUNDS: usize = 3;
const BATCH: usize = 8;

/// Nanoseconds above a command with no event, on a queue without profiling.
#[derive(Clone, Copy, Debug, Default)]
pub struct Prices {
    event: u64,
    event_with_times: u64,
    /// NVIDIA times a transfer on a profiling queue, whether or not it has an event.
    transfer_on_profiling_queue: u64,
}

/// How a command is submitted, and how it would be without us.
#[derive(Clone, Copy, Debug)]
pub struct Way {
    pub is_kernel: bool,
    pub has_own_event: bool,
    pub has_own_profiling: bool,
}

impl Prices {
    /// About the highest that have been seen.
    pub const FEARED: Self = Self {
        event: 2_000,
        event_with_times: 10_000,
        transfer_on_profiling_queue: 0,
    };

    /// What we make it cost in any case, and what timing it adds.
    #[inline]
    pub fn of(&self, way: Way) -> (u64, u64) {
        let bare = if way.is_kernel {
            0
        } else {
            self.transfer_on_profiling_queue
        };
        let timed = self.event_with_times.max(bare);
        let (untraced, untimed) = match way.has_own_event {
            true => (self.event, timed),
            false => (0, bare),
        };
        let unavoidable = if way.has_own_profiling {
            0
        } else {
            untimed.saturating_sub(untraced)
        };
        (unavoidable, timed - untimed)
    }
}

/// One device's.
#[derive(Debug)]
pub struct Tariff {
    prices: OnceLock<Prices>,
    pub can_be_measured: bool,
    /// The commands that came before the prices, and at how many to try measuring.
    unpriced: AtomicU64,
    due_at: AtomicU64,
    /// Held by the thread that measures.
    measuring: Mutex<()>,
}

impl Tariff {
    /// A processor's events cost less than can be measured in passing.
    pub fn new(is_processor: bool, can_be_measured: bool) -> Self {
        Self {
            prices: if is_processor && !can_be_measured {
                Prices::default().into()
            } else {
                OnceLock::new()
            },
            can_be_measured,
            unpriced: 0.into(),
            due_at: if can_be_measured {
                MEASURED_AFTER
            } else {
                u64::MAX
            }
            .into(),
            measuring: Mutex::default(),
        }
    }

    #[inline]
    pub fn prices(&self) -> Option<&Prices> {
        self.prices.get()
    }

    /// For a command that would have cost something, had there been prices.
    #[inline]
    pub fn note_unpriced(&self) {
        self.unpriced.fetch_add(1, Relaxed);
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
            let prices = unsafe { measure(below, context as Ptr, device as Ptr) };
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
        let events_ns = (self.prices.get()).map_or(0, |prices| {
            prices.event_with_times * self.unpriced.swap(0, Relaxed)
        });
        Cost {
            at: os::now(),
            own_ns: 0,
            events_ns,
            avoidable_ns: events_ns,
            unpriced: 0,
            zones,
        }
    }

    /// Whether the commands without a price are enough to matter.
    pub fn is_unsettled(&self) -> bool {
        self.unpriced.load(Relaxed) >= MEASURED_AFTER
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

unsafe fn measure(below: Below, context: Ptr, device: Ptr) -> Option<Prices> {
    let (create_queue, release_queue) = (below.clCreateCommandQueue?, below.clReleaseCommandQueue?);
    let (create_buffer, release_buffer) = (below.clCreateBuffer?, below.clReleaseMemObject?);
    // SAFETY: the caller vouches for the handles. Each object is checked, and released once.
    unsafe {
        let queues = [0, CL_QUEUE_PROFILING_ENABLE]
            .map(|flags| create_queue(context, device, flags, null_mut()));
        let buffer = create_buffer(context, CL_MEM_READ_WRITE, 256, null_mut(), null_mut());
        let has_all = !buffer.is_null() && !queues.contains(&null_mut());
        let prices = has_all.then(|| compare(below, queues, buffer)).flatten();
        for queue in queues.into_iter().filter(|queue| !queue.is_null()) {
            release_queue(queue);
        }
        if !buffer.is_null() {
            release_buffer(buffer);
        }
        prices
    }
}

/// Takes the quickest of a few batches of each kind.
unsafe fn compare(below: Below, [plain, profiling]: [Ptr; 2], buffer: Ptr) -> Option<Prices> {
    let (fill, copy) = (below.clEnqueueFillBuffer?, below.clEnqueueCopyBuffer?);
    let (finish, release) = (below.clFinish?, below.clReleaseEvent?);
    // The queue, whether it is a copy, and whether it has an event.
    let kinds = [
        (plain, false, false),
        (plain, false, true),
        (profiling, false, true),
        (plain, true, false),
        (profiling, true, false),
    ];
    let mut quickest = kinds.map(|_| u64::MAX);
    for _ in 0..ROUNDS {
        for (&(queue, is_copy, has_event), quickest) in kinds.iter().zip(&mut quickest) {
            let (mut events, began) = ([null_mut(); BATCH], os::now());
            // SAFETY: the caller vouches for the handles, and the driver copies the pattern.
            unsafe {
                let is_accepted = events.iter_mut().all(|event| {
                    let event = if has_event { event } else { null_mut() };
                    0 == match is_copy {
                        true => copy(queue, buffer, buffer, 0, 128, 4, 0, null(), event),
                        false => fill(
                            queue,
                            buffer,
                            [0_u8; 4].as_ptr().cast(),
                            4,
                            0,
                            4,
                            0,
                            null(),
                            event,
                        ),
                    }
                });
                *quickest = (os::now().since(began) / BATCH as u64).min(*quickest);
                finish(queue);
                events
                    .into_iter()
                    .filter(|event| !event.is_null())
                    .for_each(|event| _ = release(event));
                is_accepted.then_some(())?;
            }
        }
    }
    let [fill, with_event, with_times, copy, profiled_copy] = quickest;
    Some(Prices {
        event: with_event.saturating_sub(fill),
        event_with_times: with_times.saturating_sub(fill),
        transfer_on_profiling_queue: profiled_copy.saturating_sub(copy),
    })
}
