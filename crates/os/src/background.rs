//! Our own threads.

use std::cell::Cell;
use std::io;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use crate::locks::guarded;
use crate::message::say;
use crate::system::{only_threads_remain, with_signals_blocked};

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

/// Runs `work` on a new thread while the process exits, and waits for it up to `patience`.
/// Returns false if it will never run.
pub fn at_exit(patience: Duration, work: impl FnOnce() + Send + 'static) -> bool {
    let ((go, told), (alive, ended)) = (bounded(0), bounded::<()>(0));
    let _ = spawn(move || {
        let _alive = alive;
        if told.recv().is_ok() {
            work();
        }
    });
    let has_started = go.send_timeout((), START_PATIENCE).is_ok();
    if has_started {
        let _ = ended.recv_timeout(patience);
    }
    has_started
}

/// The thread that collects when the program does not.
pub struct Collector {
    stop: Sender<()>,
    /// Nothing is sent on it: it closes when the thread ends.
    ended: Receiver<()>,
}

impl Collector {
    /// Calls `visit` after each `pause`, or after the shorter one that it has returned.
    ///
    /// A process ends with its last thread, so this one also ends it once only ours and Tracy's remain.
    pub fn start(
        pause: Duration,
        mut visit: impl FnMut() -> Option<Duration> + Send + 'static,
    ) -> Self {
        let ((stop, stopped), (alive, ended)) = (bounded(1), bounded(0));
        let started = spawn(move || {
            let mut next = pause;
            while stopped.recv_timeout(next) == Err(RecvTimeoutError::Timeout) {
                if only_threads_remain(&[NAME, "Tracy "]) {
                    drop(alive);
                    std::process::exit(0);
                }
                next = guarded(&mut visit).unwrap_or(pause);
            }
        });
        if let Err(error) = started {
            say(format_args!(
                "commands show only when collected, since no thread could be started: {error}"
            ));
        }
        Self { stop, ended }
    }

    pub fn stop(&self) {
        let _ = self.stop.try_send(());
        let _ = self.ended.recv_timeout(STOP_PATIENCE);
    }
}
