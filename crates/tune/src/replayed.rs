//! A saved launch as the search sees it.

use std::time::{Duration, Instant};

use replay::{Check, Session};

use crate::candidates::Limits;
use crate::search::{Bench, Failure, Trial};

pub struct Replayed {
    pub session: Session,
    /// The program's own.
    pub options: String,
    pub tolerance: f64,
    /// The most work-items that the kernel may have in a group, once it has run.
    pub max_group: u64,
}

impl Bench for Replayed {
    fn limits(&self) -> Limits {
        Limits {
            group: self.max_group,
            sides: self.session.device().max_local.clone(),
        }
    }

    fn run(&mut self, trial: Trial<'_>, deadline: Instant) -> Result<Vec<u64>, Failure> {
        let limit = deadline.saturating_duration_since(Instant::now());
        if limit == Duration::ZERO {
            return Err(Failure::OutOfTime);
        }
        let check = Check {
            tolerance: self.tolerance,
            element: None,
        };
        let outcome = self.session.run(&replay::Trial {
            local: Some(trial.local.into()),
            options: trial.option.map(|its| format!("{} {its}", self.options)),
            check: trial.compares_outputs.then_some(check),
            repeats: trial.repeats as u32,
            limit,
            ..replay::Trial::default()
        });
        let outcome = outcome.map_err(|failure| match failure {
            replay::Failure::TimedOut(_) => Failure::OutOfTime,
            replay::Failure::Refused(cause) => Failure::Refused(cause),
            replay::Failure::Crashed(cause) => Failure::Crashed(cause),
        })?;
        self.max_group = outcome.max_group;
        match trial.compares_outputs && !outcome.matches() {
            true => Err(Failure::OutputsDiffer),
            false => Ok(outcome.times_ns),
        }
    }
}
