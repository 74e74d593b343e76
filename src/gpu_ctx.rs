//! The context: one device's zones, in a query ring for each thread.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use live::{Cause, Location, NotReady, Tracy};
use os::locks::{lock, lock_patiently};
use os::threads::{ByThread, Thread};
use timing::{Collector, Device, Pass, Waiting};

use crate::device::HeldContext;
use crate::query_ring::{Begun, Owner, QueryRing, Refusal};

const CACHED_CONTEXTS: usize = 16;
const MARKER_PATIENCE: Duration = Duration::from_millis(100);

thread_local! {
    /// The ring that this thread last had in a context, by the context's id. It has no destructor,
    /// so it still works in the program's own thread-exit and `atexit` code.
    static RINGS: [Cell<Option<(Owner, &'static QueryRing)>>; CACHED_CONTEXTS] =
        const { [const { Cell::new(None) }; CACHED_CONTEXTS] };
}

/// Rings that no context has.
static SPARE_RINGS: Mutex<Vec<&'static QueryRing>> = Mutex::new(Vec::new());

struct Open {
    name: String,
    context: Option<HeldContext>,
    rings: ByThread<&'static QueryRing>,
}

pub struct Visit {
    pub has_sent_probes: bool,
    pub has_commands: bool,
}

pub struct GpuCtx {
    /// No other context has had it.
    id: u64,
    pub tracy: &'static Tracy,
    pub device: Arc<Device>,
    /// `None` once the context is closed.
    open: Mutex<Option<Open>>,
    /// It has had a queue zone.
    pub has_markers: AtomicBool,
}

impl GpuCtx {
    pub fn new(
        tracy: &'static Tracy,
        device: Device,
        context: Option<HeldContext>,
        name: String,
    ) -> Self {
        static CREATED: AtomicU64 = AtomicU64::new(0);
        let open = Mutex::new(Some(Open {
            name,
            context,
            rings: ByThread::default(),
        }));
        Self {
            id: CREATED.fetch_add(1, Relaxed),
            tracy,
            device: device.into(),
            open,
            has_markers: false.into(),
        }
    }

    pub fn set_name(&self, name: &str) {
        let Some(open) = &mut *lock(&self.open) else {
            return;
        };
        open.name = name.into();
        for ring in open.rings.values() {
            let queries = &mut ring.lock().shared;
            if let Some(track) = &mut queries.track {
                queries.is_outdated |= !track.rename(self.tracy, name);
            }
        }
    }

    /// Opens a zone on the calling thread's row.
    pub fn begin(&self, location: &'static Location, call_stack: u32) -> Option<Begun> {
        let mut own = self.cached_ring().or_else(|| self.find_ring());
        let mut forced = false;
        loop {
            let Some((owner, ring)) = own else {
                let notices = &self.tracy.notices;
                notices.report(Cause::NotRunning, location.name(), "");
                break;
            };
            match ring.begin(owner, location, call_stack, forced) {
                Ok(begun) => return Some(begun),
                Err(Refusal::WrongRing) => own = self.find_ring(),
                Err(Refusal::Full) => {
                    ring.make_room();
                    forced = true;
                }
                Err(Refusal::NotReady(NotReady::Replaying)) => self.tracy.client.wait_for_replay(),
                Err(Refusal::NotReady(_)) => break,
            }
            self.tracy.flush();
        }
        self.tracy.flush();
        None
    }

    fn cached_ring(&self) -> Option<(Owner, &'static QueryRing)> {
        let cached = RINGS.with(|rings| rings[self.id as usize % CACHED_CONTEXTS].get());
        cached.filter(|(owner, _)| owner.context == self.id)
    }

    fn find_ring(&self) -> Option<(Owner, &'static QueryRing)> {
        let thread = Thread::current();
        let owner = Owner {
            context: self.id,
            thread: thread.number,
        };
        let mut open = lock(&self.open);
        let Open { name, rings, .. } = open.as_mut()?;
        let known = rings.position(owner.thread).map(|index| rings.0[index].1);
        let usable = known.filter(|ring| ring.lock().shared.takes_zones());
        let ring = usable.unwrap_or_else(|| {
            // A thread that leaves an outdated row keeps its number among the context's.
            let ordinal = known.and_then(|ring| Some(ring.lock().shared.track.as_ref()?.ordinal));
            let takes_over = ordinal.is_none() && self.tracy.is_short_of_rows(rings.0.len());
            let new = |count| {
                let spare = lock(&SPARE_RINGS).pop();
                let ring = spare.unwrap_or_else(|| QueryRing::new(self.tracy));
                ring.open(owner, name, ordinal.unwrap_or(count), self.device.clone());
                ring
            };
            let index = rings.add(thread, |ring| takes_over && ring.pass_to(owner), new);
            rings.0[index].1
        });
        RINGS.with(|rings| rings[self.id as usize % CACHED_CONTEXTS].set(Some((owner, ring))));
        Some((owner, ring))
    }

    /// Shows the zones that have finished. It never waits.
    pub fn collect(&self) {
        if let Some((_, ring)) = self.cached_ring() {
            ring.collects_itself.store(true, Relaxed);
            ring.collect_own();
        }
        let mut from = 0;
        while let Some((index, ring)) = self.next_unattended_ring(from) {
            ring.collect(Pass::Quick);
            from = index + 1;
        }
    }

    /// The first ring from this index on whose own thread does not collect it.
    fn next_unattended_ring(&self, from: usize) -> Option<(usize, &'static QueryRing)> {
        let open = lock(&self.open);
        let mut rest = open.as_ref()?.rings.0.iter().enumerate().skip(from);
        let found = rest
            .find(|(_, (thread, ring))| !ring.collects_itself.load(Relaxed) || thread.has_ended());
        found.map(|(index, (_, ring))| (index, *ring))
    }

    /// Does what any [`GpuCtx::collect`] has deferred.
    pub fn collect_deferred(&self) {
        for ring in self.rings() {
            ring.collect_deferred();
        }
    }

    /// The background thread's visit.
    pub fn visit(&self) -> Visit {
        self.device.take_in_probes();
        // Overlap rows are fewest if the threads without a row are collected together.
        let pass = |ring: &QueryRing| {
            let eager = matches!(&ring.lock().shared.track, Some(track) if track.has_no_row());
            ring.collect(Pass::Background { eager })
        };
        let passes: Vec<_> = self.rings().into_iter().map(pass).collect();
        let has_commands = passes
            .iter()
            .any(|one| one.is_none_or(|one| one.has_commands));
        let is_active = has_commands || passes.iter().flatten().any(|one| one.is_active);
        let is_awaited = passes.iter().flatten().any(|one| one.for_clock);
        let has_viewer = self.tracy.client.connection().is_some();
        Visit {
            has_sent_probes: has_viewer && self.device.probe_if_due(is_awaited, is_active),
            has_commands,
        }
    }

    fn rings(&self) -> Vec<&'static QueryRing> {
        let open = lock(&self.open);
        let rings = open.iter().flat_map(|open| open.rings.values());
        rings.copied().collect()
    }

    /// Shows everything that has finished. Returns whether some ring is still waiting in that respect.
    fn collect_thoroughly(&self, is_waiting: fn(Waiting) -> bool) -> bool {
        let mut any = false;
        for ring in self.rings() {
            any |= ring.collect(Pass::Thorough).is_some_and(is_waiting);
        }
        any
    }

    /// A queue zone's last marker may have been enqueued after the program's last wait.
    fn wait_for_markers(&self) {
        let began = Instant::now();
        while began.elapsed() < MARKER_PATIENCE && self.collect_thoroughly(|its| its.has_unfinished)
        {
            std::thread::sleep(MARKER_PATIENCE / 500);
        }
    }

    /// Shows what has finished and counts the rest. It does not wait for the program's commands.
    /// At exit the driver may do no more than answer for events.
    pub fn close(&self, is_exiting: bool) {
        if self.has_markers.load(Relaxed) {
            for ring in self.rings() {
                ring.take_last_steps(is_exiting);
            }
            self.wait_for_markers();
        }
        if is_exiting {
            self.device.take_in_probes();
        } else if self.collect_thoroughly(|its| its.for_clock) {
            self.device.sample_clock();
        }
        let open = lock_patiently(&self.open).and_then(|mut open| open.take());
        let mut has_no_events = true;
        for &ring in open.iter().flat_map(|open| open.rings.values()) {
            if ring.close() {
                lock(&SPARE_RINGS).push(ring);
            } else {
                has_no_events = false;
                os::say("the driver is holding up a context's last zones; they show if it returns");
            }
        }
        self.tracy.finish();
        self.device.stop_probing(is_exiting);
        let context = open.and_then(|open| open.context);
        if let Some(context) = context.filter(|_| has_no_events && !is_exiting) {
            context.release();
        }
    }
}
