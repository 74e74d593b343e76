//! What is left to say and to write once the program has ended.

use std::path::Path;

use analysis::Summary;
use os::say;
use outputs::run_folder::{Announcement, ProcessFolder, RunFolder};
use outputs::terminal::{self, Rows};
use outputs::{ClaimedFile, FilePattern, Settings, job};
use record::Process;
use record::text::escape_path;

use super::Processes;
use crate::folder::has_room;
use crate::loader::{Choice, WHAT_TO_INSTALL, drivers};
use crate::summaries::Summaries;

pub fn conclude(processes: &Processes, settings: &Settings, loader: &Choice, run: &RunFolder) {
    if let Err(error) = has_room(&run.0) {
        say(format_args!(
            "{} has no room: {error}. A process may have gone unnoticed; set TMPDIR to another folder",
            escape_path(&run.0)
        ));
    } else if processes.is_empty() {
        explain_silence(loader);
    }
    for (folder, announcement) in processes {
        // In this order, since a process that is alive can still finish.
        match (folder.is_alive(), folder.is_finished()) {
            (_, true) => {
                // It leaves that to us if it has redirected its stderr.
                if !settings.quiet && folder.take_on_printing() {
                    print(&folder.summary(&announcement.header), settings);
                }
            }
            (true, false) => say(format_args!(
                "{} is still running, and will give its summary when it ends",
                announcement.header.process
            )),
            (false, false) => stand_in_for(folder, announcement, settings),
        }
    }
}

/// Gives the summary of a process that could not.
fn stand_in_for(folder: &ProcessFolder, announcement: &Announcement, settings: &Settings) {
    let summary = store_checkpoint(folder, announcement);
    if settings.quiet {
        say(format_args!(
            "{} ended abruptly, so its summary is incomplete",
            announcement.header.process
        ));
    } else {
        print(&summary, settings);
    }
}

fn print(summary: &Summary, settings: &Settings) {
    let _ = os::write_stderr(terminal::summary(summary, Rows::all_if(settings.all)).as_bytes());
}

/// An error here must not hide the program's own status.
pub fn write_page(pattern: &FilePattern, processes: &Processes, run: &RunFolder) {
    let mut all = Vec::from_iter(processes);
    all.sort_by_key(|(_, announcement)| {
        (
            announcement.header.process.rank,
            announcement.header.process.pid,
        )
    });
    let Some((_, first)) = all.first() else {
        return;
    };
    let mut summaries = Summaries::default();
    all.iter()
        .for_each(|(folder, announcement)| summaries.add(folder.summary(&announcement.header)));
    // Where each rank has a launcher, each needs a name of its own.
    let process = Process {
        rank: job::this_process().rank,
        ..first.header.process.clone()
    };
    ClaimedFile::claim(pattern, &process, Some(run))
        .and_then(|file| file.replace(summaries.page().as_bytes()))
        .unwrap_or_else(say);
}

pub fn store_checkpoint(folder: &ProcessFolder, announcement: &Announcement) -> Summary {
    let summary = folder.summary(&announcement.header);
    if let Some(path) = &announcement.summary_path {
        ClaimedFile::reopen(Path::new(path))
            .and_then(|file| file.replace(&summary.to_json()))
            .unwrap_or_else(say);
    }
    summary
}

fn explain_silence(loader: &Choice) {
    let mut causes = Vec::new();
    match loader {
        Choice::Missing => causes.push(format!(
            "there is no libOpenCL.so.1 on the library path: {WHAT_TO_INSTALL}"
        )),
        Choice::Ignores {
            loader,
            replacement: None,
        } => causes.push(format!(
            "{} ignores layers: {WHAT_TO_INSTALL}",
            escape_path(loader)
        )),
        _ => {}
    }
    causes.extend(drivers::unregistered_nvidia());
    causes.extend(
        [
            "the program made no OpenCL call, or the loader found no driver",
            "it brings a loader of its own that ignores layers, or calls a driver directly",
            "it ran OpenCL without our variables: under sudo or env -i, in a container, or on another machine",
        ]
        .map(String::from),
    );
    say(format_args!(
        "nothing was traced, and no file was written: no process loaded the layer. Likely causes:\n  - {}\n  `tracy-opencl doctor` checks this machine.",
        causes.join("\n  - ")
    ));
}
