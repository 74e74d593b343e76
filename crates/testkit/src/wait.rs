//! Waiting with a limit.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};

pub const POLL: Duration = Duration::from_millis(5);

/// The moment at which a run has taken too long.
#[derive(Clone, Copy)]
pub struct Deadline {
    start: Instant,
    limit: Duration,
}

impl Deadline {
    pub fn after(limit: Duration) -> Self {
        Self {
            start: Instant::now(),
            limit,
        }
    }

    /// Never zero, which sockets refuse as a timeout.
    pub fn remaining(self) -> Duration {
        self.limit.saturating_sub(self.start.elapsed()).max(POLL)
    }

    /// Polls until `attempt` gives a value or an error.
    pub fn wait_for<T>(
        self,
        what: &str,
        mut attempt: impl FnMut() -> Result<Option<T>>,
    ) -> Result<T> {
        loop {
            if let Some(value) = attempt()? {
                return Ok(value);
            }
            ensure!(
                self.start.elapsed() < self.limit,
                "the time limit of {:?} passed while waiting for {what}",
                self.limit
            );
            thread::sleep(POLL);
        }
    }
}
