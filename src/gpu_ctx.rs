//! The context: it owns a device's zones, one lane for each thread, and collects them.

mod spilling;
mod tenants;

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use spilling::Rowless;
use tenants::Tenant;

use crate::Error;
use crate::clock::Clock;
use crate::device::{Command, Device, Observer};
use crate::diagnostics::{self, Cause};
use crate::driver::{Driver, Handle};
use crate::engine::Engine;
use crate::lane::{Lane, Pass, Waiting, Zone};
use crate::locations::{Location, truncated};
use crate::locks::{lock, lock_patiently, try_lock};
use crate::poll::Origin;
use crate::probe::{ContextCalls, Probe};
use crate::record::Record;
use crate::threads;
use crate::time::{HostTime, MILLISECOND, SECOND};

/// How long creating a context, or closing one, waits for commands on our own queue.
const PROBE_PATIENCE: Duration = Duration::from_millis(50);
const PROBE_INTERVAL_WHEN_ACTIVE: i64 = 190 * MILLISECOND;
const PROBE_INTERVAL_WHEN_IDLE: i64 = SECOND;
/// Leaves room for a row's suffix within what the viewer can show.
const MAX_NAME: usize = 900;

pub struct GpuCtx {
    id: u64,
    this: Weak<Self>,
    pub engine: &'static Engine,
    device: Arc<Device>,
    observer: Option<Box<dyn Observer>>,
    probe: Mutex<Option<Probe>>,
    name: Mutex<Arc<str>>,
    /// `None` once the context is closed.
    tenants: Mutex<Option<Vec<Tenant>>>,
    /// Zero once the context is closed.
    lane_count: AtomicUsize,
    rowless: Mutex<Rowless>,
    /// Closes by itself once its last command has finished.
    is_retired: AtomicBool,
}

impl GpuCtx {
    /// A context for zones that the program opens itself. `engine` runs once the handles are good.
    ///
    /// # Safety
    /// The functions must be those of one OpenCL loader, and each handle null or live.
    pub unsafe fn new(
        engine: impl FnOnce() -> Result<&'static Engine, Error>,
        (driver, calls): (Driver, ContextCalls),
        context: Handle,
        device: Handle,
    ) -> Result<Arc<Self>, Error> {
        // SAFETY: the caller vouches for all of these.
        let (driver, mut probe) = unsafe {
            let driver = driver.shared();
            (driver, Probe::new(calls, driver, context, device)?)
        };
        let engine = engine()?;
        let mut clock = Clock::new(probe.timer_resolution);
        probe.send();
        let samples = probe.receive(PROBE_PATIENCE);
        samples.iter().for_each(|&sample| clock.observe(sample));
        let early_times = probe.early_times();
        probe
            .receive(PROBE_PATIENCE)
            .into_iter()
            .for_each(|sample| clock.observe(sample));
        let device = Arc::new(Device {
            driver,
            clock: Mutex::new(clock),
            early_times,
        });
        let name = std::mem::take(&mut probe.device_name);
        Ok(Self::open(engine, device, &name, Some(probe), None))
    }

    /// A context for one queue, all of whose commands are handed to [`GpuCtx::add_command`].
    pub fn observed(
        engine: &'static Engine,
        device: Arc<Device>,
        name: &str,
        observer: Box<dyn Observer>,
    ) -> Arc<Self> {
        Self::open(engine, device, name, None, Some(observer))
    }

    fn open(
        engine: &'static Engine,
        device: Arc<Device>,
        name: &str,
        probe: Option<Probe>,
        observer: Option<Box<dyn Observer>>,
    ) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let context = Arc::new_cyclic(|this| Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            this: this.clone(),
            engine,
            device,
            observer,
            probe: Mutex::new(probe),
            name: Mutex::new(truncated(name, MAX_NAME).into()),
            tenants: Mutex::new(Some(Vec::new())),
            lane_count: AtomicUsize::new(0),
            rowless: Mutex::default(),
            is_retired: AtomicBool::new(false),
        });
        engine.register(context.clone());
        context
    }

    pub fn name(&self) -> Arc<str> {
        lock(&self.name).clone()
    }

    pub fn row_name(&self, ordinal: usize) -> String {
        match ordinal {
            0 => self.name().to_string(),
            _ => format!("{} (thread {})", self.name(), ordinal + 1),
        }
    }

    pub fn set_name(&self, name: &str) {
        if Engine::running().is_none() {
            return;
        }
        *lock(&self.name) = truncated(name, MAX_NAME).into();
        for lane in self.lanes() {
            let mut side = lock(&lane.submitting);
            let rename = |id| {
                lock(&self.engine.rows).rename(&self.engine.client, id, self.row_name(side.ordinal))
            };
            if side.seat.context == self.id && !side.row().is_none_or(rename) {
                // Its row keeps the name of the zones on it. The thread's next zone gets another.
                side.seat.thread = 0;
            }
        }
    }

    #[inline]
    pub fn is_observed(&self) -> bool {
        self.observer.is_some()
    }

    #[inline]
    pub fn origin(&self) -> Origin<'_> {
        Origin {
            device: &self.device,
            observer: self.observer.as_deref(),
            trace_began: self.engine.began,
        }
    }

    /// False where a zone would be seen by nobody, and is meant not to be.
    #[inline(always)]
    pub fn is_wanted(&self) -> bool {
        let client = &self.engine.client;
        if client.is_on_demand() {
            !Engine::is_stopped() && client.may_have_viewer()
        } else {
            !Engine::is_forked()
        }
    }

    /// Opens a zone on the calling thread's row, once [`GpuCtx::is_wanted`] has said so.
    #[inline(always)]
    pub fn begin(&self, location: &'static Location, call_stack: u32) -> Option<Zone> {
        if Engine::is_stopped() || self.engine.client.current_run().is_none() {
            diagnostics::report(Cause::NotRunning, location.name(), format_args!(""));
            return None;
        }
        let (lane, mut side) = self.own_lane_with_room(location)?;
        if side.is_too_deep() {
            drop(side);
            diagnostics::report(Cause::TooDeep, location.name(), format_args!(""));
            return None;
        }
        let (number, not_before) = side.begin(self, location, call_stack)?;
        Some(Zone {
            lane,
            driver: self.device.driver,
            location,
            number,
            not_before,
        })
    }

    /// Takes a command of an observed queue, with the zone that was begun for it, if any.
    /// Returns false if the command had to be dropped.
    #[inline]
    pub fn add_command(&self, zone: Option<Zone>, command: Record<Command>) -> bool {
        if let Some(zone) = zone {
            zone.end_with(Some(command));
        } else if let Some((_, mut side)) = self.own_lane_with_room(command.location) {
            side.add_unseen(command);
        } else {
            return false;
        }
        true
    }

    /// Shows the zones that have finished. It never waits.
    #[inline]
    pub fn collect(&self) {
        if Engine::running().is_none() {
            return;
        }
        let own = threads::cached_lane(self.id).map(|(lane, _)| lane);
        if let Some(lane) = own {
            lane.collects_itself.store(true, Relaxed);
            lane.collect(Pass::Quick);
            if self.lane_count.load(Relaxed) == 1 {
                return;
            }
        }
        let mut index = 0;
        while let Some((found, lane)) = self.next_unattended_lane(index) {
            lane.collect(Pass::Quick);
            index = found + 1;
        }
    }

    /// Finds every command that has finished, so that we hold no event but of unfinished ones.
    pub fn collect_thoroughly(&self) -> Waiting {
        self.pass_over_lanes(Pass::Thorough)
    }

    /// Counts our references to `event`, and lets go of none until `then` has returned.
    pub fn with_references<T>(&self, event: Handle, then: &mut dyn FnMut(u32) -> T) -> T {
        fn count<T>(
            lanes: &[&Lane],
            event: Handle,
            so_far: u32,
            then: &mut dyn FnMut(u32) -> T,
        ) -> T {
            match lanes {
                [] => then(so_far),
                [lane, rest @ ..] => {
                    lane.with_references(event, |held| count(rest, event, so_far + held, then))
                }
            }
        }
        count(&self.lanes(), event, 0, then)
    }

    /// Sends probes if the clock needs them. Returns whether it did.
    pub fn probe_if_due(&self, waiting: Waiting, now: HostTime) -> bool {
        let interval = match waiting {
            Waiting {
                for_clock: true, ..
            } => 0,
            Waiting {
                has_zones: false,
                is_active: false,
                ..
            } => PROBE_INTERVAL_WHEN_IDLE,
            _ => PROBE_INTERVAL_WHEN_ACTIVE,
        };
        let mut probe = try_lock(&self.probe);
        let probe = probe.as_mut().and_then(|probe| probe.as_mut());
        probe
            .filter(|probe| now - probe.last_sent >= interval)
            .map(Probe::send)
            .is_some()
    }

    pub fn take_in_probes(&self) {
        if let Some(Some(probe)) = try_lock(&self.probe).as_deref_mut() {
            self.read_probe(probe, Duration::ZERO);
        }
    }

    /// The background thread's visit.
    pub fn tend(&self) -> Waiting {
        self.take_in_probes();
        let waiting = self.pass_over_lanes(Pass::Background);
        self.spill_rowless();
        if self.is_retired.load(Relaxed) && !waiting.has_zones {
            self.close();
        }
        waiting
    }

    /// Takes a fresh sample of the clock if `needed`. It waits briefly, on our own queue.
    pub fn sample_clock_if(&self, needed: bool) {
        if needed && let Some(Some(probe)) = lock_patiently(&self.probe).as_deref_mut() {
            probe.send();
            self.read_probe(probe, PROBE_PATIENCE);
        }
    }

    /// Closes the context now or, if commands are running, once they have finished.
    pub fn retire(&self) {
        if self.collect_thoroughly().has_zones {
            self.is_retired.store(true, Relaxed);
        } else {
            self.close();
        }
    }

    /// Shows what has finished and counts the rest. It does not wait for the program's commands.
    pub fn close(&self) {
        if Engine::running().is_none() {
            return;
        }
        self.sample_clock_if(self.collect_thoroughly().for_clock);
        drop(self.close_lanes());
        self.engine.unregister(self);
    }

    /// As [`GpuCtx::close`], where the driver may do no more than answer for events.
    pub fn close_at_exit(&self) {
        self.take_in_probes();
        if let Some(probe) = self.close_lanes() {
            probe.abandon();
        }
    }

    fn close_lanes(&self) -> Option<Probe> {
        let tenants = lock_patiently(&self.tenants).and_then(|mut tenants| tenants.take());
        tenants
            .into_iter()
            .flatten()
            .for_each(|tenant| tenant.lane.close());
        self.lane_count.store(0, Relaxed);
        self.spill_rowless();
        lock_patiently(&self.probe)?.take()
    }

    fn read_probe(&self, probe: &mut Probe, patience: Duration) {
        let samples = probe.receive(patience);
        let mut clock = lock(&self.device.clock);
        samples.into_iter().for_each(|sample| clock.observe(sample));
    }

    fn pass_over_lanes(&self, pass: Pass) -> Waiting {
        let busy = Waiting {
            has_zones: true,
            for_clock: false,
            is_active: true,
        };
        let passes = self
            .lanes()
            .into_iter()
            .map(|lane| lane.collect(pass).unwrap_or(busy));
        passes.fold(Waiting::default(), |all, one| Waiting {
            has_zones: all.has_zones | one.has_zones,
            for_clock: all.for_clock | one.for_clock,
            is_active: all.is_active | one.is_active,
        })
    }
}
