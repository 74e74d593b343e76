//! A traced process's summary on its way out: to the launcher, to stderr and to its file.

use std::fs::File;
use std::sync::{Mutex, PoisonError};

use crate::run_folder::{Announcement, Record};
use crate::{ClaimedFile, Process, Settings, Summary, say, write_stderr};

/// The layer's whole side of the run folder and of the summary outputs. It reports its own errors on stderr.
///
/// Keep it until the process ends: dropping it tells the launcher that the process is gone.
#[derive(Debug)]
pub struct Reporter {
    file: Option<ClaimedFile>,
    record: Option<(Record, File)>,
    quiet: bool,
    /// Whether `finish` has run. The lock also keeps two threads from sharing a draft file.
    finished: Mutex<bool>,
}

impl Reporter {
    /// Claims the summary file and announces the process to the launcher, if there is one.
    ///
    /// Call it once the Tracy client listens on `port`, and before waiting for a viewer: `--capture` connects then.
    pub fn start(settings: &Settings, process: &Process, port: Option<u16>) -> Self {
        let run = settings.run.as_ref();
        let file = settings
            .summary
            .as_ref()
            .and_then(|pattern| ClaimedFile::claim(pattern, process, run).map_err(say).ok());
        let announcement = Announcement {
            process: process.clone(),
            port,
            summary_path: file.as_ref().map(|file| file.path.clone().into()),
        };
        let record = run.and_then(|run| {
            run.announce(&announcement)
                .map_err(|error| say(format_args!("{process} cannot reach its launcher: {error}")))
                .ok()
        });
        Self {
            file,
            record,
            quiet: settings.quiet,
            finished: Mutex::new(false),
        }
    }

    /// Whether a launcher is there to use checkpoints. If not, building them is wasted work.
    pub fn wants_checkpoints(&self) -> bool {
        self.record.is_some()
    }

    /// Stores the summary so far, for the launcher to use if the process dies unfinished.
    pub fn checkpoint(&self, summary: &Summary) {
        let finished = self.finished.lock().unwrap_or_else(PoisonError::into_inner);
        if let (Some((record, _)), false) = (&self.record, *finished) {
            // The previous checkpoint stays if this one fails.
            let _ = record.store_checkpoint(summary);
        }
    }

    /// Writes the summary's file, prints it unless quiet, and tells the launcher. Later calls do nothing.
    ///
    /// It allocates and locks, so call it from a thread, not from a signal handler.
    pub fn finish(&self, summary: &Summary) {
        let mut finished = self.finished.lock().unwrap_or_else(PoisonError::into_inner);
        if std::mem::replace(&mut *finished, true) {
            return;
        }
        if let Some(file) = &self.file {
            let json = summary.to_json();
            match file.file.get() {
                Err(_) if !file.is_stream => {
                    ClaimedFile::reopen(&file.path).and_then(|file| file.replace(&json))
                }
                _ => file.replace(&json),
            }
            .unwrap_or_else(say);
        }
        if !self.quiet {
            write_stderr(&summary.to_string());
        }
        if let Some((record, _)) = &self.record {
            let _ = record.mark_finished();
        }
    }
}
