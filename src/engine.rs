//! The library's state in a process: one client, and the contexts that use it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use live::client::Client;
use live::{Audience, Cause, Location, Tracy};
use once_cell::sync::OnceCell;
use os::background::{Listener, WORK};
use os::locks::{guarded, lock, lock_patiently, try_lock};
use record::time::HostTime;
use timing::driver::Driver;
use timing::{Device, LINGER, TICK};

use crate::Statistics;
use crate::device::Opened;
use crate::gpu_ctx::GpuCtx;
use crate::query_ring::Begun;

/// Time for probes to finish, so that their samples serve before the next tick.
const PROBE_TIME: Duration = Duration::from_millis(2);
/// The driver may be stuck, or its lock be held by the thread that called `exit`.
const EXIT_PATIENCE: Duration = Duration::from_secs(30);
const EXITING: &str = "the process is exiting";

/// `atexit` and `tracy_opencl_statistic` take no argument to find it by.
static ENGINE: OnceCell<Engine> = OnceCell::new();

/// A client, and what to do at exit once every context is closed.
pub type Started = (Client, fn());

struct Engine {
    tracy: Tracy,
    began: HostTime,
    contexts: Mutex<Vec<Arc<GpuCtx>>>,
    collector: OnceCell<Listener>,
    is_stopped: AtomicBool,
    after_exit: fn(),
}

/// A context whose zones the engine shows. In a forked child and after exit it does nothing.
pub struct Shown {
    engine: &'static Engine,
    pub gpu: Arc<GpuCtx>,
}

impl Shown {
    /// `start` runs for the first context, under a lock.
    pub fn new(
        start: impl FnOnce() -> Result<Started, String>,
        driver: &'static Driver,
        opened: Opened,
    ) -> Result<Self, String> {
        let engine = Engine::start(start)?;
        let device = Device::new(driver, opened.habits, opened.probe, engine.began);
        let gpu = GpuCtx::new(&engine.tracy, device, opened.context, opened.name);
        let gpu = Arc::new(gpu);
        lock(&engine.contexts).push(gpu.clone());
        engine.collector.get_or_init(|| {
            // The driver has set up by now, so this handler runs before the driver's own.
            os::on_exit(stop_at_exit);
            let mut has_sent_probes = false;
            let visit = move |quiet| engine.visit(quiet, &mut has_sent_probes);
            Listener::start(&WORK, visit)
        });
        WORK.notify();
        Ok(Self { engine, gpu })
    }

    /// False where a zone would be seen by nobody, and is meant not to be.
    #[inline(always)]
    pub fn is_wanted(&self) -> bool {
        let client = &self.engine.tracy.client;
        !client.is_on_demand() || (client.may_have_viewer() && self.engine.is_running())
    }

    /// Opens a zone, once [`Shown::is_wanted`] has said so.
    pub fn begin(&self, location: &'static Location, call_stack: u32) -> Option<Begun> {
        let tracy = &self.engine.tracy;
        if !self.engine.is_running() || tracy.client.current_run().is_none() {
            if !os::is_too_late() {
                tracy.notices.report(Cause::NotRunning, location.name(), "");
                tracy.flush();
            }
            return None;
        }
        self.gpu.begin(location, call_stack)
    }

    /// Runs `work` on the context, unless the library has stopped.
    pub fn with(&self, work: impl FnOnce(&GpuCtx)) {
        if self.engine.is_running() {
            guarded(|| work(&self.gpu));
        }
    }
}

impl Drop for Shown {
    fn drop(&mut self) {
        self.with(|gpu| {
            gpu.close(false);
            lock(&self.engine.contexts).retain(|known| !Arc::ptr_eq(known, &self.gpu));
        });
    }
}

impl Engine {
    fn new((client, after_exit): Started) -> Result<Self, String> {
        if !os::claim(client.address()) {
            return Err(
                "another copy of tracy-opencl already uses this Tracy client, so this \
                 one stays idle; link every module to the shared library"
                    .into(),
            );
        }
        Ok(Self {
            tracy: Tracy::new(client, Audience::Author),
            began: os::now(),
            contexts: Mutex::default(),
            collector: OnceCell::new(),
            is_stopped: false.into(),
            after_exit,
        })
    }

    fn start(start: impl FnOnce() -> Result<Started, String>) -> Result<&'static Self, String> {
        if os::is_too_late() {
            return Err(EXITING.into());
        }
        os::watch_for_fork();
        let engine = ENGINE.get_or_try_init(|| Self::new(start()?))?;
        engine.tracy.client.keep_loaded();
        let running = engine.is_running().then_some(engine);
        running.ok_or_else(|| EXITING.into())
    }

    #[inline(always)]
    fn is_running(&self) -> bool {
        !self.is_stopped.load(Relaxed) && !os::is_forked() && !os::is_too_late()
    }

    fn contexts(&self) -> Vec<Arc<GpuCtx>> {
        lock_patiently(&self.contexts).map_or(Vec::new(), |contexts| contexts.clone())
    }

    /// Returns the time until the next visit, if one is needed before the program's next zone.
    fn visit(&self, quiet: Duration, has_sent_probes: &mut bool) -> Option<Duration> {
        let contexts = self.contexts();
        if std::mem::take(has_sent_probes) {
            for context in &contexts {
                context.device.take_in_probes();
            }
            return Some(TICK);
        }
        // Nothing tells of a client's restart, but Tracy takes longer to start than a tick.
        let mut is_busy = quiet < LINGER || self.tracy.client.has_manual_lifetime();
        for context in &contexts {
            let visit = context.visit();
            *has_sent_probes |= visit.has_sent_probes;
            is_busy |= visit.has_commands;
        }
        if !contexts.is_empty() {
            self.tracy.update();
            is_busy |= self.tracy.is_shedding();
        }
        has_sent_probes
            .then_some(PROBE_TIME)
            .or(is_busy.then_some(TICK))
    }

    /// Shows what has finished, counts the rest, and takes no more zones.
    fn stop(&'static self) {
        if os::is_too_late() {
            self.stop_too_late();
            return (self.after_exit)();
        }
        self.collector.get().map(Listener::stop);
        let contexts = self.contexts();
        // `exit` destroys its thread's thread-local data before any handler runs, and a driver that
        // keeps some, as Oclgrind does, would corrupt the heap if that thread called it.
        let has_work = !contexts.is_empty() || self.tracy.zones_left_out() > 0;
        let close = move || {
            contexts.iter().for_each(|context| context.close(true));
            self.tracy.tell_what_was_left_out();
        };
        if has_work && !os::background::run_for(EXIT_PATIENCE, close) {
            os::say("uncollected zones are lost, since no thread could start at exit");
        }
        self.is_stopped.store(true, Relaxed);
        (self.after_exit)();
    }

    /// The driver's threads and Tracy's are gone, perhaps with locks held.
    fn stop_too_late(&self) {
        self.is_stopped.store(true, Relaxed);
        if try_lock(&self.contexts).is_none_or(|contexts| !contexts.is_empty()) {
            os::say(
                "uncollected zones are lost, since Windows ended all threads first; destroy each context before main returns",
            );
        }
    }
}

pub extern "C" fn stop_at_exit() {
    let is_running = |engine: &&Engine| !engine.is_stopped.load(Relaxed) && !os::is_forked();
    guarded(|| ENGINE.get().filter(is_running).map(Engine::stop));
}

pub fn statistics() -> Statistics {
    let Some(engine) = ENGINE.get() else {
        return Statistics::default();
    };
    if engine.is_running() {
        for context in engine.contexts() {
            guarded(|| context.collect_deferred());
        }
    }
    let notices = &engine.tracy.notices;
    let count = |causes: &[Cause]| causes.iter().map(|&cause| notices.count(cause)).sum();
    Statistics {
        shown: notices.shown.load(Relaxed),
        spilled: notices.overlapping.load(Relaxed),
        no_event: count(&[Cause::NoEvent]),
        no_profiling: count(&[Cause::NoProfiling]),
        failed: count(&[Cause::Failed]),
        bad_times: count(&[Cause::BadTimes, Cause::BadQueue]),
        unfinished: count(&[Cause::Unfinished, Cause::TooManyPending]),
        dropped: count(&[
            Cause::TooDeep,
            Cause::OutOfRows,
            Cause::ViewerLeft,
            Cause::NotRunning,
            Cause::NoViewer,
            Cause::ViewerTooSlow,
        ]),
        renamed: count(&[Cause::TooManyNames]),
    }
}
