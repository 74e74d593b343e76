//! Command queues, each with its commands until they are timed.

mod collecting;
mod queue;

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use os::locks::lock_patiently;
use record::text::escape;
use record::{CommandName, Fault, Header, Record};
use timing::Pass;

use crate::sampling::Sampling;
use crate::threads::Threads;
pub use queue::{Queue, Tag};

pub struct Queues {
    threads: &'static Threads,
    sampling: &'static Sampling,
    /// What every row's name ends with.
    caveat: String,
    created: AtomicU32,
    /// Those that have had commands, and have not been closed since.
    open: Mutex<Vec<Arc<Queue>>>,
    is_stopped: AtomicBool,
    /// It changes whenever commands are delivered after the stop.
    pub progress: AtomicU64,
    /// A bit for each kind of fault that the user has heard of.
    told: AtomicU64,
}

impl Queues {
    pub fn new(threads: &'static Threads, sampling: &'static Sampling, header: &Header) -> Self {
        let caveat = header.selection().map(|selection| format!(", {selection}"));
        let (created, open, is_stopped, progress, told) = Default::default();
        Self {
            threads,
            sampling,
            caveat: caveat.unwrap_or_default(),
            created,
            open,
            is_stopped,
            progress,
            told,
        }
    }

    /// Returns whether any may still have commands.
    pub fn collect(&self, pass: Pass) -> bool {
        let open = lock_patiently(&self.open).map(|open| open.clone());
        let all = open.iter().flatten();
        all.filter(|queue| queue.collect(pass)).count() > 0
    }

    /// No command is timed from now on.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    /// Says it on stderr and to the viewer.
    #[cold]
    fn warn(&self, text: &str) {
        os::say(text);
        let thread = self.threads.current();
        thread.emit(&Record::Warning(&format!("tracy-opencl: {text}")));
    }

    #[cold]
    fn warn_once(&self, queue: &record::Queue, name: &CommandName, fault: Fault) {
        let bit = 1 << fault.index();
        if self.told.fetch_or(bit, Relaxed) & bit == 0 {
            let (name, queue, cause) = (&name.text, escape(&queue.name), fault.cause());
            let text = match fault {
                Fault::NoProfiling => format!(
                    "{queue} cannot have CL_QUEUE_PROFILING_ENABLE, so the commands of such queues are counted but not timed"
                ),
                _ => format!(
                    "command {name:?} is not timed: {cause}{fault}. The summary counts all such"
                ),
            };
            self.warn(&text);
        }
    }
}
