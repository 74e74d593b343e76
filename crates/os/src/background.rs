//! Our own threads.

use std::cell::Cell;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, bounded};

use crate::locks::guarded;
use crate::message::say;
use crate::system::{end_with_last_thread, with_signals_blocked};
use crate::wakeup::Wakeup;

const NAME: &str = "tracy-opencl";
/// A thread cannot start while the dynamic linker's lock is held, as by a constructor that calls `exit`.
const START_PATIENCE: Duration = Duration::from_secs(3);
/// The thread may be stuck in the driver.
const STOP_PATIENCE: Duration = Duration::from_secs(2);

thread_local! {
    static IS_OURS: Cell<bool> = const { Cell::new(false) };
}

/// Starts a thread that takes none of the program's signals.
pub fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    let thread = thread::Builder::new().name(NAME.into());
    with_signals_blocked(|| {
        thread.spawn(|| {
            IS_OURS.set(true);
            guarded(work)
        })
    })
}

pub fn is_our_thread() -> bool {
    IS_OURS.get()
}

/// On one of our threads, leaves `work` to a thread that ends at once, and its thread-local data with it.
pub fn without_lasting_thread_state(work: impl FnOnce() + Send) {
    if !is_our_thread() {
        return work();
    }
    thread::scope(|scope| {
        let helper = thread::Builder::new().name(NAME.into());
        // Unlike the end of the scope, joining waits for the thread's destructors.
        let _ = helper.spawn_scoped(scope, work).map(|helper| helper.join());
    });
}

/// Runs `work` on a new thread, even while the process exits, and waits for it up to `patience`.
/// Returns false if it will never run.
pub fn run_for(patience: Duration, work: impl FnOnce() + Send + 'static) -> bool {
    let ((go, told), (alive, ended)) = (bounded(0), bounded::<()>(0));
    let _ = spawn(move || {
        let _alive = alive;
        if told.recv().is_ok() {
            work();
        }
    });
    let has_started = go.send_timeout((), patience.min(START_PATIENCE)).is_ok();
    if has_started {
        let _ = ended.recv_timeout(patience);
    }
    has_started
}

/// Tells the collector of a library or a layer that there may be work. It has to be static, since
/// the bundled client notifies it too.
pub static WORK: Wakeup = Wakeup::new();

/// A thread that [listens](Wakeup::listen) for work.
pub struct Listener {
    wakeup: &'static Wakeup,
    is_stopped: Arc<AtomicBool>,
    /// Nothing is sent on it: it closes when the thread ends.
    ended: Receiver<()>,
}

impl Listener {
    pub fn start(
        wakeup: &'static Wakeup,
        mut visit: impl FnMut(Duration) -> Option<Duration> + Send + 'static,
    ) -> Self {
        let (is_stopped, (alive, ended)) = (Arc::<AtomicBool>::default(), bounded::<()>(0));
        let is_over = is_stopped.clone();
        let started = spawn(move || {
            let _alive = alive;
            // After a panic it must not come back at once.
            let visit = |quiet| guarded(|| Some(visit(quiet))).unwrap_or(Some(STOP_PATIENCE));
            wakeup.listen(|| is_over.load(SeqCst), visit);
        });
        if let Err(error) = started {
            say(format_args!(
                "commands show only when collected, since no thread could be started: {error}"
            ));
        }
        end_with_last_thread(&[NAME, "Tracy "], |watch| drop(spawn(watch)));
        Self {
            wakeup,
            is_stopped,
            ended,
        }
    }

    pub fn stop(&self) {
        self.is_stopped.store(true, SeqCst);
        self.wakeup.notify_now();
        let _ = self.ended.recv_timeout(STOP_PATIENCE);
    }
}
