//! A traced process's summary on its way out: to the launcher, to stderr and to its file.

use std::sync::Mutex;

use analysis::{Summary, Tally};
use os::locks::lock;
use os::{HeldFile, say};
use record::Header;

use crate::claim::ClaimedFile;
use crate::run_folder::{Announcement, ProcessFolder};
use crate::settings::Settings;
use crate::terminal;

/// Checkpoints are folded into one when they have added this many bytes, and four times that one's.
const FOLDED_AFTER: usize = 1 << 20;

/// It reports its own errors on stderr. Dropping it tells the launcher that the process is gone.
#[derive(Debug)]
pub struct Reporter {
    header: Header,
    file: Option<ClaimedFile>,
    launcher: Option<(ProcessFolder, HeldFile)>,
    quiet: bool,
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
            quiet: settings.quiet,
            progress: Mutex::new(Some(Progress::default())),
        }
    }

    /// Stores what `gather` adds, for the launcher to use if the process dies unfinished.
    pub fn checkpoint(&self, wall_ns: u64, gather: impl FnOnce(&mut Tally)) {
        let mut progress = lock(&self.progress);
        let (Some((folder, _)), Some(Progress { total, room })) = (&self.launcher, &mut *progress)
        else {
            return;
        };
        if *room == 0 {
            gather(total);
            // The previous checkpoints stay if this one fails.
            *room = folder
                .checkpoint(wall_ns, total, true)
                .map_or(0, |length| FOLDED_AFTER + 4 * length);
        } else {
            let mut news = Tally::default();
            gather(&mut news);
            *room = folder
                .checkpoint(wall_ns, &news, false)
                .map_or(0, |length| room.saturating_sub(length));
            news.move_into(total);
        }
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
            let _ = os::write_stderr(terminal::summary(&summary).as_bytes());
        }
        if let Some((folder, _)) = &self.launcher {
            let _ = folder.mark_finished();
        }
    }
}
