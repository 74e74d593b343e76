//! The background thread. It keeps the live view within a second of the device, and the clocks together.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use crate::client::BACKGROUND_THREAD;
use crate::engine::{Engine, guarded};
use crate::{diagnostics, os};

/// Shorter than Tracy takes to start, so that no restart of the client goes unseen.
const TICK: Duration = Duration::from_millis(100);
/// Time for probes to finish, so that their samples serve before the next tick.
const PROBE_TIME: Duration = Duration::from_millis(2);
/// The thread may be stuck in the driver.
const STOP_PATIENCE: Duration = Duration::from_secs(2);

pub struct Collector {
    stop: Sender<()>,
    /// Nothing is sent on it: it closes when the thread ends.
    ended: Receiver<()>,
}

impl Collector {
    pub fn start(engine: &'static Engine) -> Self {
        let (stop, stopped) = bounded(1);
        let (alive, ended) = bounded(0);
        let run = move || {
            let sleep = |time| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            while sleep(TICK) {
                if has_program_ended() {
                    drop(alive);
                    return exit_for_program();
                }
                if guarded(|| visit(engine)) {
                    if !sleep(PROBE_TIME) {
                        return;
                    }
                    guarded(|| {
                        engine
                            .contexts()
                            .iter()
                            .for_each(|context| context.take_in_probes())
                    });
                }
            }
        };
        let thread = std::thread::Builder::new().name(BACKGROUND_THREAD.into());
        if let Err(error) = os::with_signals_blocked(|| thread.spawn(run)) {
            diagnostics::print(&format!(
                "zones show only when collected, since no thread could be started: {error}"
            ));
        }
        Self { stop, ended }
    }

    pub fn stop(&self) {
        let _ = self.stop.try_send(());
        let _ = self.ended.recv_timeout(STOP_PATIENCE);
    }
}

/// A process ends with its last thread. Ours and Tracy's must not keep it alive.
pub fn has_program_ended() -> bool {
    guarded(|| os::only_threads_remain(&[BACKGROUND_THREAD, "Tracy "]))
}

/// Does what the program's last thread would have done. A second caller returns.
pub fn exit_for_program() {
    static IS_EXITING: AtomicBool = AtomicBool::new(false);
    if !IS_EXITING.swap(true, Relaxed) {
        std::process::exit(0);
    }
}

/// Tends every context, and returns whether any has sent probes.
fn visit(engine: &Engine) -> bool {
    let connection = engine.client.connection();
    if let Some(connection) = connection {
        // Starts the count, so that a thread's first zone seldom has to sit it out.
        engine.client.replay_time_left(connection);
    }
    let mut has_sent = false;
    for context in engine.contexts() {
        let waiting = context.tend();
        has_sent |= connection.is_some() && context.probe_if_due(waiting, os::now());
    }
    has_sent
}
