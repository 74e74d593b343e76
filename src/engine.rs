//! The process-wide state: one client, its rows, and the contexts that use them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Once};
use std::time::Duration;

use once_cell::sync::OnceCell;

use crate::client::Client;
use crate::collector::Collector;
use crate::gpu_ctx::GpuCtx;
use crate::locks::{lock, lock_patiently};
use crate::rows::Rows;
use crate::time::HostTime;
use crate::{Error, aside, diagnostics, os};

/// The driver may be stuck, or its lock be held by the thread that called `exit`.
const EXIT_PATIENCE: Duration = Duration::from_secs(30);

static ENGINE: OnceCell<Engine> = OnceCell::new();
/// Set at exit and in a forked child.
static IS_STOPPED: AtomicBool = AtomicBool::new(false);
static IS_FORKED: AtomicBool = AtomicBool::new(false);

pub struct Engine {
    pub client: Client,
    pub rows: Mutex<Rows>,
    pub began: HostTime,
    contexts: Mutex<Vec<Arc<GpuCtx>>>,
    collector: OnceCell<Collector>,
    /// Runs at exit, once every context is closed.
    after_exit: fn(),
}

impl Engine {
    /// Starts the engine on the client that `connect` gives, unless it has been started before.
    pub fn start(
        connect: impl FnOnce() -> Result<(Client, fn()), Error>,
    ) -> Result<&'static Self, Error> {
        static WATCH_FOR_FORK: Once = Once::new();
        if Self::is_stopped() {
            return Err(Error::Client(
                "the process is exiting, or is a forked child".into(),
            ));
        }
        // Keeping a module loaded takes the dynamic loader's lock, so none of ours may be held.
        os::keep_loaded(stop_in_child as *const _);
        WATCH_FOR_FORK.call_once(|| os::on_fork_in_child(stop_in_child));
        let engine = ENGINE.get_or_try_init(|| {
            let (client, after_exit) = connect()?;
            if !os::claim(client.address()) {
                let reason = "another copy of tracy-opencl already uses this Tracy client, so this \
                              one stays idle; link every module to the shared library";
                return Err(Error::Client(reason.into()));
            }
            let (rows, contexts, collector) = Default::default();
            Ok(Self {
                client,
                rows,
                began: os::now(),
                contexts,
                collector,
                after_exit,
            })
        })?;
        engine.client.keep_loaded();
        Ok(engine)
    }

    /// `None` before the first context, after exit, and in a forked child.
    #[inline]
    pub fn running() -> Option<&'static Self> {
        ENGINE.get().filter(|_| !Self::is_stopped())
    }

    #[inline]
    pub fn is_stopped() -> bool {
        IS_STOPPED.load(Ordering::Relaxed)
    }

    /// In a forked child, any lock may be held by a thread that no longer exists.
    #[inline]
    pub fn is_forked() -> bool {
        IS_FORKED.load(Ordering::Relaxed)
    }

    pub fn contexts(&self) -> Vec<Arc<GpuCtx>> {
        lock_patiently(&self.contexts)
            .map(|contexts| contexts.clone())
            .unwrap_or_default()
    }

    pub fn register(&'static self, context: Arc<GpuCtx>) {
        lock(&self.contexts).push(context);
        self.collector.get_or_init(|| {
            // The driver has set up by now, so this handler runs before the driver's own.
            os::on_exit(stop_at_exit);
            Collector::start(self)
        });
    }

    pub fn unregister(&self, context: &GpuCtx) {
        lock(&self.contexts).retain(|known| !std::ptr::eq(&**known, context));
    }

    /// Shows what has finished, counts the rest, and takes no more zones.
    pub fn stop(&self) {
        static IS_STOPPING: AtomicBool = AtomicBool::new(false);
        if Self::is_forked() || IS_STOPPING.swap(true, Ordering::Relaxed) {
            return;
        }
        if let Some(collector) = self.collector.get() {
            collector.stop();
        }
        let contexts = self.contexts();
        if !contexts.is_empty() {
            close_on_a_fresh_thread(contexts);
        }
        IS_STOPPED.store(true, Ordering::Relaxed);
        (self.after_exit)();
    }
}

/// `exit` destroys its thread's thread-local data before any handler runs, and a driver that keeps
/// some, as Oclgrind does, would corrupt the heap if that thread called it.
fn close_on_a_fresh_thread(contexts: Vec<Arc<GpuCtx>>) {
    let close = move || contexts.iter().for_each(|context| context.close_at_exit());
    match aside::run(close) {
        Some(ended) => _ = ended.recv_timeout(EXIT_PATIENCE),
        None => {
            diagnostics::print("uncollected zones are lost, since no thread could start at exit")
        }
    }
}

extern "C" fn stop_at_exit() {
    guarded(|| ENGINE.get().map(Engine::stop));
}

extern "C" fn stop_in_child() {
    IS_FORKED.store(true, Ordering::Relaxed);
    IS_STOPPED.store(true, Ordering::Relaxed);
}

/// The boundary that no panic passes on its way to the program.
#[inline(always)]
pub fn guarded<T: Default>(work: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_default()
}
