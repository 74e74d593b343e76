//! Work on a thread of our own while the process exits.

use std::time::Duration;

use crossbeam_channel::{Receiver, bounded};

use crate::client::BACKGROUND_THREAD;
use crate::engine::guarded;
use crate::os;

/// A thread cannot start while the dynamic loader's lock is held, as by a constructor that calls `exit`.
const START_PATIENCE: Duration = Duration::from_secs(3);

/// Returns a channel that closes when `work` has ended, or `None` if it will never run.
pub fn run(work: impl FnOnce() + Send + 'static) -> Option<Receiver<()>> {
    let ((go, told), (alive, ended)) = (bounded(0), bounded(0));
    let run = move || {
        let _alive = alive;
        if told.recv().is_ok() {
            guarded(work);
        }
    };
    let thread = std::thread::Builder::new().name(BACKGROUND_THREAD.into());
    os::with_signals_blocked(|| thread.spawn(run)).ok()?;
    go.send_timeout((), START_PATIENCE).ok().map(|()| ended)
}
