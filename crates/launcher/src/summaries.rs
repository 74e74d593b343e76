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
            self.only
                .take()
                .into_iter()
                .chain([summary])
                .for_each(|summary| self.merged.add(summary));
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
