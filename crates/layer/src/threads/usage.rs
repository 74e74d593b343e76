//! Whether a thread runs or sleeps between its calls. Only the system knows, and asking it takes a system call.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use record::Usage;
use record::time::{HostTime, MILLISECOND};

/// When the next reading is due.
#[derive(Default)]
pub struct UsageMeter(AtomicI64);

impl UsageMeter {
    #[inline(always)]
    pub fn is_due(&self, now: HostTime) -> bool {
        now.0 > self.0.load(Relaxed)
    }

    /// One that is not wanted, or that the system refuses, is the last.
    pub fn read(&self, is_wanted: bool) -> Option<Usage> {
        self.0.store(i64::MAX, Relaxed);
        let ((running_ns, sleeps), at) = (is_wanted.then(os::thread_usage)??, os::now());
        self.0.store((at + MILLISECOND).0, Relaxed);
        Some(Usage {
            at,
            running_ns,
            sleeps,
        })
    }

    /// For the time since the thread's last call.
    pub fn read_last(&self) -> Option<Usage> {
        self.is_due(os::now()).then(|| self.read(true))?
    }
}
