//! The summaries of a run's processes.

use analysis::{Merged, Summary};
use outputs::terminal::{self, Rows};

/// One summary stays as it is. Any further one is merged with it.
#[derive(Default)]
pub struct Summaries {
    only: Option<Summary>,
    merged: Merged,
}

impl Summaries {
    pub fn add(&mut self, summary: Summary) {
        if self.only.is_none() && self.merged.processes.is_empty() {
            self.only = Some(summary);
        } else {
            if let Some(first) = self.only.take() {
                self.merged.add(first);
            }
            self.merged.add(summary);
        }
    }

    pub fn text(&self, rows: Rows) -> String {
        match &self.only {
            Some(summary) => terminal::summary(summary, rows),
            None => terminal::merged(&self.merged, rows),
        }
    }

    pub fn page(&self) -> String {
        self.only
            .as_ref()
            .map_or_else(|| page::merged(&self.merged), page::summary)
    }

    pub fn into_summary(self) -> Summary {
        self.only.unwrap_or_else(|| self.merged.into_summary())
    }
}

/// A traced process's own, on stderr.
pub fn print_summary(summary: &Summary, settings: &settings::Settings) {
    if !settings.quiet {
        let _ = os::write_stderr(terminal::summary(summary, Rows::all_if(settings.all)).as_bytes());
    } else if let Some(caveat) = analysis::summary::loss_caveat(summary.lost_records) {
        os::say!("{}: {caveat}", summary.process);
    } else if !summary.complete {
        let process = &summary.process;
        os::say!("{process} ended abruptly, so its summary is incomplete");
    }
}
