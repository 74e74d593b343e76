//! Shares the time limit among the steps.

use std::time::{Duration, Instant};

/// Where the user sets no limit, we aim to be done within a minute.
const AIM: Duration = Duration::from_secs(54);
/// A slow program then takes longer, since it is never cut short and the search still gets this.
const LEAST_SEARCH: Duration = Duration::from_secs(20);
/// What ending a run that is cut short may add to it, and what is kept back for the last step.
const SLACK: Duration = Duration::from_millis(300);

pub struct Schedule {
    limit: Option<Duration>,
    end: Instant,
    end_of_search: Instant,
}

impl Schedule {
    pub fn new(limit: Option<Duration>) -> Self {
        let end = Instant::now() + limit.unwrap_or(AIM).saturating_sub(SLACK);
        Self {
            limit,
            end,
            end_of_search: end,
        }
    }

    /// At least four runs are needed.
    pub fn limit_of_run(&self) -> Option<Duration> {
        self.limit.map(|limit| limit / 6)
    }

    /// Keeps time back for the check: for ten runs if that is a third of what is left, and always for two.
    pub fn begin_search(&mut self, run_took: Duration) {
        let (now, run) = (Instant::now(), run_took + SLACK);
        let left = self.end.saturating_duration_since(now);
        let search = left.saturating_sub((run * 10).min(left / 3).max(run * 2));
        self.end_of_search = now
            + if self.limit.is_some() {
                search
            } else {
                search.max(LEAST_SEARCH)
            };
    }

    /// `shares` are those of the kernels that are left. What one does not use goes to the next.
    pub fn deadline_of_first(&self, shares: &[f64]) -> Instant {
        let part = shares[0].sqrt() / shares.iter().map(|share| share.sqrt()).sum::<f64>();
        let now = Instant::now();
        now + self
            .end_of_search
            .saturating_duration_since(now)
            .mul_f64(part)
    }

    pub fn has_time_for(&self, time: Duration) -> bool {
        Instant::now() + time <= self.end
    }

    /// For what cannot be done without: only the user's own limit forbids it.
    pub fn allows(&self, time: Duration) -> bool {
        self.limit.is_none() || self.has_time_for(time)
    }
}
