//! `tracy-opencl report`.

use std::collections::HashSet;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use os::say;
use outputs::run_folder::RunFolder;
use outputs::terminal::Rows;
use outputs::timeline::{Place, Timeline};
use outputs::{ClaimedFile, LogFile, Sink};
use record::Process;
use record::text::escape_path;
use record::time::Window;
use settings::FilePattern;
use settings::LogTarget;

use crate::cli::ReportOptions;
use crate::folder::new_folder;
use crate::print::print;
use crate::progress::Progress;
use crate::stored::{self, Inputs, Part, replay};
use crate::summaries::Summaries;

pub fn report(options: &ReportOptions) -> Result<ExitCode> {
    let mut summaries = Summaries::default();
    let mut inputs = Inputs::read(&options.inputs, |summary| summaries.add(summary));
    inputs.check()?;
    let needs_records = options.log.is_some()
        || options.timeline.is_some()
        || options.zone.is_some()
        || options.after.or(options.length).is_some();
    ensure!(
        !needs_records || inputs.summaries == 0,
        "--log, --timeline, --zone, --after and --for need recordings, and a summary holds only totals: use `run --record`"
    );
    // It keeps two outputs from taking one name.
    let folder = (needs_records || options.summary.is_some() || options.html.is_some())
        .then(new_folder)
        .transpose()?;
    let names = folder
        .as_ref()
        .map(|folder| RunFolder(folder.path().into()));
    let targets = Targets {
        options,
        names: names.as_ref(),
    };
    targets.spare(&inputs)?;
    if let Some(zone) = &options.zone {
        stored::require_zone(
            zone,
            inputs.recordings.iter().map(|(path, _)| path.as_path()),
        )?;
    }
    let is_written = targets.replay_all(&mut inputs, &mut summaries)?;
    inputs.check()?;

    print(summaries.text(Rows::all_if(options.all)))?;
    let page = options
        .html
        .as_ref()
        .map(|pattern| (pattern, summaries.page()));
    let summary = summaries.into_summary();
    let process = Process {
        rank: None,
        ..summary.process.clone()
    };
    if let Some(pattern) = &options.summary {
        targets.write("summary", pattern, &process, &summary.to_json())?;
    }
    if let Some((pattern, page)) = page {
        targets.write("page", pattern, &process, page.as_bytes())?;
    }
    Ok(if is_written {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

struct Targets<'a> {
    options: &'a ReportOptions,
    names: Option<&'a RunFolder>,
}

impl Targets<'_> {
    fn spare(&self, inputs: &Inputs) -> Result<()> {
        let ReportOptions {
            summary,
            html,
            timeline,
            ..
        } = self.options;
        let log = match &self.options.log {
            Some(LogTarget::File(pattern)) => Some(pattern),
            _ => None,
        };
        let mut patterns = summary.iter().chain(html).chain(timeline).chain(log);
        patterns.try_for_each(|pattern| inputs.spare(&pattern.expand(&Process::default())))
    }

    fn write(
        &self,
        what: &str,
        pattern: &FilePattern,
        process: &Process,
        bytes: &[u8],
    ) -> Result<()> {
        let file = ClaimedFile::claim(pattern, process, self.names)?;
        tell_if_renamed(what, pattern, process, Some(&file.path));
        Ok(file.replace(bytes)?)
    }

    /// Returns false if a file could not be written to its end.
    fn replay_all(&self, inputs: &mut Inputs, summaries: &mut Summaries) -> Result<bool> {
        let progress = match self.options.log {
            Some(LogTarget::Stderr) => Progress::none(),
            _ => inputs.progress(),
        };
        let mut recordings = std::mem::take(&mut inputs.recordings);
        recordings.sort_by_key(|(_, origin)| (origin.header.process.rank, origin.began_unix_ns));
        let origins: Vec<_> = recordings.iter().map(|(_, origin)| origin).collect();
        let (run_began, uses_wall_clock) = stored::run_began(&origins);
        let window = Window {
            after_ns: self.options.after.unwrap_or(0),
            for_ns: self.options.length,
        };
        let has_times = self.options.log.is_some()
            || self.options.timeline.is_some()
            || window != Window::default();
        if uses_wall_clock && has_times {
            say(
                "these processes share no clock, so those of different hosts are lined up by the wall clock, and only as exactly as it is set",
            );
        }
        let sink = self
            .options
            .timeline
            .as_ref()
            .zip(origins.first())
            .map(|(pattern, first)| {
                Sink::claim(
                    pattern,
                    &Process {
                        rank: None,
                        ..first.header.process.clone()
                    },
                    self.names,
                )
            });
        let (mut sink, mut pids, mut is_written) = (sink.transpose()?, HashSet::new(), true);
        for (index, ((path, origin), began)) in recordings.iter().zip(run_began).enumerate() {
            let process = &origin.header.process;
            let log = self
                .options
                .log
                .as_ref()
                .map(|target| Sink::log(target, process, self.names))
                .transpose()?;
            if let (Some(LogTarget::File(pattern)), Some(log)) = (&self.options.log, &log) {
                tell_if_renamed(
                    &format!("log of {process}"),
                    pattern,
                    process,
                    log.file.as_ref().map(|file| &*file.path),
                );
            }
            let log = log.map(|sink| LogFile::new(sink, began, window));
            // Hosts, and a process that calls `exec`, use one id twice.
            let pid = (0..)
                .map(|step: u32| process.pid.wrapping_add(step.wrapping_mul(10_000_001)))
                .find(|&pid| pids.insert(pid));
            let count = recordings.len() as u64;
            let clock_rate = if count > 1 { origin.clock_rate } else { 0.0 };
            let place = Place {
                pid: pid.unwrap_or(0),
                index: (index as u64, count),
                began,
                clock_rate,
                window,
                uses_wall_clock,
            };
            let timeline = sink
                .take()
                .map(|sink| Timeline::new(sink, &origin.header, place));
            let (mut files, zone) = (
                stored::Files { log, timeline },
                self.options.zone.as_deref(),
            );
            match replay(
                path,
                Part {
                    began,
                    window,
                    zone,
                },
                &mut files,
                &progress,
            ) {
                Ok(summary) => summaries.add(summary),
                Err(error) => inputs.refuse(path, &error),
            }
            is_written &= files.log.is_none_or(|log| log.sink.is_open());
            sink = files.timeline.map(Timeline::finish);
        }
        sink.iter_mut().for_each(Timeline::close);
        is_written &= sink.is_none_or(|sink| sink.is_open());
        Ok(is_written)
    }
}

fn tell_if_renamed(what: &str, pattern: &FilePattern, process: &Process, path: Option<&Path>) {
    if let Some(path) = path.filter(|path| path.file_name() != pattern.expand(process).file_name())
    {
        say(format_args!(
            "the {what} is in {}, since another output has its name",
            escape_path(path)
        ));
    }
}
