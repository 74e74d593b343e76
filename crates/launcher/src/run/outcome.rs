//! What is left to say and to write once the program has ended.

use analysis::Summary;
use os::say;
use outputs::ClaimedFile;
use outputs::run_folder::RunFolder;
use record::Process;
use record::text::escape_path;
use settings::{FilePattern, Settings, job};

use super::Processes;
use crate::folder::has_room;
use crate::loader::{WayIn, unregistered_nvidia};
use crate::summaries::{Summaries, print_summary};

pub fn conclude(processes: &Processes, settings: &Settings, way_in: &WayIn<'_>, run: &RunFolder) {
    if let Err(error) = has_room(&run.0) {
        say!(
            "{} has no room: {error}. A process may have gone unnoticed; set TMPDIR (on Windows, TMP) to another folder",
            escape_path(&run.0)
        );
    } else if processes.is_empty() {
        explain_silence(way_in);
    }
    for (folder, announcement) in processes {
        let process = &announcement.header.process;
        if folder.is_running() {
            say!("{process} is still running, and will give its summary when it ends");
        } else if folder.is_being_read() {
            say!("the summary of {process} is still being made, and will follow");
        } else if folder.take_on_printing() {
            // Its reader leaves that to us if its stderr leads elsewhere.
            match folder.summary() {
                Some(summary) => print_summary(&summary, settings),
                None => say!("{process} has no summary, since its reader was killed"),
            }
        }
    }
}

/// An error here must not hide the program's own status.
pub fn write_page(pattern: &FilePattern, processes: &Processes, run: &RunFolder) {
    let mut all = Vec::from_iter(processes.iter().map(|(folder, its)| (folder, &its.header)));
    all.sort_by_key(|(_, header)| (header.process.rank, header.process.pid));
    let Some((_, first)) = all.first() else {
        return;
    };
    let mut summaries = Summaries::default();
    for (folder, header) in &all {
        summaries.add(folder.summary().unwrap_or_else(|| Summary::new(header)));
    }
    // Where each rank has a launcher, each needs a name of its own.
    let process = Process {
        rank: job::this_process().rank,
        ..first.process.clone()
    };
    ClaimedFile::claim(pattern, &process, Some(&run.0))
        .and_then(|file| file.replace(summaries.page().as_bytes()))
        .unwrap_or_else(say);
}

fn explain_silence(way_in: &WayIn<'_>) {
    let mut causes = way_in.obstacles();
    causes.extend(unregistered_nvidia());
    let always_possible = [
        "the program made no OpenCL call, or the loader found no driver",
        "it is a 32-bit program, or calls a driver directly",
        os::launch::libraries::HOW_THE_LAYER_IS_LOST,
    ];
    causes.extend(always_possible.map(String::from));
    say!(
        "nothing was traced, and no file was written: no process loaded the layer. Likely causes:\n  - {}\n  `tracy-opencl doctor` checks this machine.",
        causes.join("\n  - ")
    );
}
