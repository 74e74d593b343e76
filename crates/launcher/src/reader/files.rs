//! The files of one traced process, and its word to the launcher. Each failure is said, and stops nothing else.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

use analysis::Summary;
use itertools::chain;
use os::say;
use outputs::run_folder::{Announcement, ProcessFolder, RunFolder};
use outputs::timeline::{Place, Timeline};
use outputs::{ClaimedFile, LogFile, Sink};
use record::text::escape_path;
use recording::channel::Greeting;
use recording::{Origin, Recorder, RecordingFile, folder};
use settings::{LogTarget, Settings};

use crate::stored::Files;
use crate::summaries::print_summary;

pub struct Claimed<'a> {
    settings: &'a Settings,
    summary: Option<ClaimedFile>,
    log: Option<ClaimedFile>,
    timeline: Option<ClaimedFile>,
    launcher: Option<(ProcessFolder, File)>,
}

impl<'a> Claimed<'a> {
    /// Call it while the process waits, so that processes get their names in the order of their first calls.
    pub fn for_process(settings: &'a Settings, Greeting { origin, port, .. }: &Greeting) -> Self {
        let (run, header) = (settings.run.as_deref(), &origin.header);
        let process = &header.process;
        let claim = |file: Option<_>| ClaimedFile::claim(file?, process, run).map_err(say).ok();
        let summary = claim(settings.summary.as_ref());
        // If the reader is killed too, this is all that says what became of the process.
        if let Some(file) = summary.as_ref().filter(|file| !file.is_stream) {
            let _ = file.replace(&Summary::new(header).to_json());
        }
        // The layer writes a log on stderr itself, between the program's own lines.
        let log = claim(settings.log.as_ref().and_then(LogTarget::file));
        let timeline = claim(settings.timeline.as_ref());
        let launcher = run.and_then(|run| {
            let (header, port) = (header.clone(), *port);
            RunFolder(run.into())
                .announce(&Announcement { header, port })
                .map_err(|error| say!("{process} cannot reach its launcher: {error}"))
                .ok()
        });
        Self {
            settings,
            summary,
            log,
            timeline,
            launcher,
        }
    }

    pub fn folder(&self) -> Option<&ProcessFolder> {
        self.launcher.as_ref().map(|(folder, _)| folder)
    }

    pub fn begin(&mut self, origin: &Origin) -> (Files, Option<Recorder>) {
        let (header, began, window) = (&origin.header, origin.began(), self.settings.window);
        let place = Place {
            pid: header.process.pid,
            began,
            window,
            ..Place::default()
        };
        let sink = |file: &mut Option<_>| file.is_some().then(|| Sink::new(file.take()));
        let files = Files {
            log: sink(&mut self.log).map(|sink| LogFile::new(sink, began, window)),
            timeline: sink(&mut self.timeline).map(|sink| Timeline::new(sink, header, place)),
        };
        // A launcher has prepared the folder for all its processes.
        let begin = |path| folder::begin(path, origin, self.settings.run.is_some());
        let file = self.settings.record.as_deref().and_then(begin);
        let recorder = |file| Recorder::new(file, origin, self.settings.keep_last_ns);
        (files, file.map(recorder))
    }

    pub fn finish(self, summary: &Summary, files: Files, recording: Option<RecordingFile>) {
        let mut timeline = files.timeline.map(Timeline::finish);
        timeline.iter_mut().for_each(Timeline::close);
        let after = Duration::from_nanos(self.settings.window.after_ns);
        if Duration::from_nanos(summary.overview.wall_ns) < after {
            let process = &summary.process;
            say!("{process} ended within {after:?}, before its log and timeline were to start");
        }
        let json = summary.to_json();
        self.summary
            .iter()
            .for_each(|file| file.replace(&json).unwrap_or_else(say));

        let sinks = chain!(files.log.map(|log| log.sink), timeline);
        let claimed = chain!(sinks.filter_map(|sink| sink.file), self.summary);
        let regular = claimed.filter(|file| !file.is_stream);
        let recording = recording.map(|its| (its.path, its.file));
        for (path, file) in regular.map(|its| (its.path, its.file)).chain(recording) {
            if os::is_deleted(&file) {
                restore(&path, file);
            }
        }

        let print = || print_summary(summary, self.settings);
        match &self.launcher {
            Some((folder, _)) => folder.finish(&json, print),
            None => print(),
        }
    }
}

/// Programs and their scripts often begin by emptying the folder for their results.
fn restore(path: &Path, file: File) {
    let restored = fs::create_dir_all(path.with_file_name(""));
    let restored = restored.and_then(|()| {
        let mut deleted = os::reopen_to_read(&file)?;
        io::copy(&mut deleted, &mut File::create_new(path)?)
    });
    let path = escape_path(path);
    match restored {
        Ok(_) => say!("{path} was deleted during the run, and has been written again"),
        Err(error) => {
            say!("{path} was deleted during the run, and cannot be written again: {error}")
        }
    }
}
