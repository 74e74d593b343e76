//! A traced process's summary on its way out: to the launcher, to stderr and to its file.

use std::sync::Mutex;

use analysis::{Summary, Tally};
use os::locks::lock;
use os::{HeldFile, say};
use record::Header;

use crate::claim::ClaimedFile;
use crate::run_folder::{Announcement, ProcessFolder};
use crate::settings::Settings;
use crate::terminal::{self, Rows};

/// Checkpoints are folded into one when they have added this many bytes, and four times that one's.
const FOLDED_AFTER: usize = 1 << 20;

/// It reports its own errors on stderr. Dropping it tells the launcher that the process is gone.
#[derive(Debug)]
pub struct Reporter {
    header: Header,
    file: Option<ClaimedFile>,
    launcher: Option<(ProcessFolder, HeldFile)>,
    /// `None` if quiet.
    rows: Option<Rows>,
    /// `None` once finished.
    progress: Mutex<Option<Progress>>,
}

#[derive(Debug, Default)]
struct Progress {
    total: Tally,
    /// The bytes that checkpoints may still add. At 0, the next one holds the total.
    room: usize,
}

impl Reporter {
    /// Claims the summary file and announces the process to the launcher, if there is one.
    ///
    /// Call it once the Tracy client listens on `port`, and before waiting for a viewer: `--capture` connects then.
    pub fn start(settings: &Settings, header: &Header, port: Option<u16>) -> Self {
        let (run, process) = (settings.run.as_ref(), &header.process);
        let claim = |pattern| ClaimedFile::claim(pattern, process, run).map_err(say).ok();
        let file = settings.summary.as_ref().and_then(claim);
        // If the launcher is killed too, this is all that says what became of the process.
        if let Some(file) = file
            .as_ref()
            .filter(|file| run.is_some() && !file.is_stream)
        {
            let _ = file.replace(&Summary::new(header).to_json());
        }
        let announcement = Announcement {
            header: header.clone(),
            port,
            summary_path: file.as_ref().map(|file| file.path.clone().into()),
        };
        let launcher = run.and_then(|run| {
            run.announce(&announcement)
                .map_err(|error| say(format_args!("{process} cannot reach its launcher: {error}")))
                .ok()
        });
        Self {
            header: announcement.header,
            file,
            launcher,
            rows: (!settings.quiet).then_some(Rows::all_if(settings.all)),
            progress: Mutex::new(Some(Progress::default())),
        }
    }

    /// Stores what `gather` adds, for the launcher to use if the process dies unfinished. `gather` is
    /// told whether there is a launcher.
    pub fn checkpoint(&self, wall_ns: u64, gather: impl FnOnce(&mut Tally, bool)) {
        let Some(Progress { total, room }) = &mut *lock(&self.progress) else {
            return;
        };
        let Some((folder, _)) = &self.launcher else {
            return gather(total, false);
        };
        if *room == 0 {
            gather(total, true);
            // The previous checkpoints stay if this one fails.
            *room = folder
                .checkpoint(wall_ns, total, true)
                .map_or(0, |length| FOLDED_AFTER + 4 * length);
        } else {
            let mut news = Tally::default();
            gather(&mut news, true);
            *room = folder
                .checkpoint(wall_ns, &news, false)
                .map_or(0, |length| room.saturating_sub(length));
            news.move_into(total);
        }
    }

    /// Shows `look` all that checkpoints have gathered, unless the summary is finished.
    pub fn with_total(&self, look: impl FnOnce(&Tally)) {
        lock(&self.progress)
            .as_ref()
            .map(|progress| &progress.total)
            .map(look);
    }

    /// Writes the summary's file, prints it unless quiet, and tells the launcher. Later calls do nothing.
    ///
    /// `gather` says whether it has added all that was left. This allocates and locks, so call it
    /// from a thread, not from a signal handler.
    pub fn finish(&self, wall_ns: u64, gather: impl FnOnce(&mut Tally) -> bool) {
        let Some(Progress { mut total, .. }) = lock(&self.progress).take() else {
            return;
        };
        let complete = gather(&mut total);
        let summary = Summary {
            complete,
            ..total.summary(&self.header, wall_ns)
        };
        let json = summary.to_json();
        if let Some(file) = &self.file {
            match file.file.get() {
                Err(_) if !file.is_stream => {
                    ClaimedFile::reopen(&file.path).and_then(|file| file.replace(&json))
                }
                _ => file.replace(&json),
            }
            .unwrap_or_else(say);
        }
        let is_ours_to_print = self
            .launcher
            .as_ref()
            .is_none_or(|(folder, _)| !folder.finish(&json) && folder.take_on_printing());
        if let Some(rows) = self.rows.filter(|_| is_ours_to_print) {
            let _ = os::write_stderr(terminal::summary(&summary, rows).as_bytes());
        }
    }
}
