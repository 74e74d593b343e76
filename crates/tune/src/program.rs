//! The program that is tuned. How it is traced is the caller's business.

use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use analysis::Summary;
use analysis::summary::Variant;
use anyhow::Result;
use tuned::Tuned;

use crate::survey::{Kernel, Survey};

pub trait Program {
    /// Runs it to its end, or for `limit`.
    fn run(&mut self, purpose: Purpose<'_>, limit: Option<Duration>) -> Result<Run>;

    /// The command that starts the child of a [`replay::Session`].
    fn replayer(&self) -> Result<Command>;

    /// Tells the user which step comes next.
    fn tell(&self, step: &str);
}

pub enum Purpose<'a> {
    /// The survey gets each command of each process.
    Survey(&'a mut Survey),
    /// These launches, each a kernel's name and a number, go to the folder with their sites.
    Save(&'a [(&'a str, u64)], &'a Path),
    Time,
    Apply(&'a Tuned),
}

pub struct Run {
    /// One for each process.
    pub summaries: Vec<Summary>,
    pub status: ExitStatus,
    pub took: Duration,
    /// Whether it was ended at its limit.
    pub is_cut_short: bool,
    /// How it ended and what it printed last, to go behind a message.
    pub last_words: String,
}

impl Run {
    pub(crate) fn variants<'a>(&'a self, kernel: &'a Kernel) -> impl Iterator<Item = &'a Variant> {
        let entries = self.summaries.iter().flat_map(|summary| &summary.device);
        entries
            .filter(|its| {
                its.name == kernel.name && tuned::device_name(&its.device) == kernel.device
            })
            .flat_map(|entry| &entry.variants)
            .filter(|variant| variant.id == kernel.program)
    }

    /// That of the process that took longest.
    pub(crate) fn wall_ns(&self) -> u64 {
        let times = self.summaries.iter().map(|its| its.overview.wall_ns);
        times.max().unwrap_or(0)
    }
}
