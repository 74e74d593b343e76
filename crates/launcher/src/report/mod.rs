//! `tracy-opencl report`.

mod clocks;
mod inputs;
mod part;
mod replay;

use std::collections::HashSet;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use analysis::{Merged, Summary};
use anyhow::{Result, ensure};
use os::say;
use outputs::log::Log;
use outputs::run_folder::RunFolder;
use outputs::settings::LogTarget;
use outputs::timeline::{Place, Timeline};
use outputs::{ClaimedFile, FilePattern, Sink, terminal};
use record::Process;
use record::text::escape_path;
use record::time::Window;
use recording::folder;

use crate::cli::ReportOptions;
use crate::folder::new_folder;
use crate::print::print;
use inputs::Inputs;
use part::Part;
use replay::replay;

/// One summary stays as it is. Any further one is merged with it.
#[derive(Default)]
struct Summaries {
    only: Option<Summary>,
    merged: Merged,
}

impl Summaries {
    fn add(&mut self, summary: Summary) {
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
}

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
    let folder = (needs_records || options.summary.is_some())
        .then(new_folder)
        .transpose()?;
    let names = folder
        .as_ref()
        .map(|folder| RunFolder(folder.path().into()));
    let files = Files {
        options,
        names: names.as_ref(),
    };
    files.spare(&inputs)?;
    if let Some(zone) = &options.zone {
        part::require_zone(
            zone,
            inputs.recordings.iter().map(|(path, _)| path.as_path()),
        )?;
    }
    let is_written = files.replay_all(&mut inputs, &mut summaries)?;
    inputs.check()?;

    print(
        summaries
            .only
            .as_ref()
            .map_or_else(|| terminal::merged(&summaries.merged), terminal::summary),
    )?;
    if let Some(pattern) = &options.summary {
        let summary = summaries
            .only
            .unwrap_or_else(|| summaries.merged.into_summary());
        let process = Process {
            rank: None,
            ..summary.process.clone()
        };
        let file = ClaimedFile::claim(pattern, &process, files.names)?;
        tell_if_renamed("summary", pattern, &process, Some(&file.path));
        file.replace(&summary.to_json())?;
    }
    Ok(if is_written {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

struct Files<'a> {
    options: &'a ReportOptions,
    names: Option<&'a RunFolder>,
}

impl Files<'_> {
    /// No output may take the place of an input, or of any recording.
    fn spare(&self, inputs: &Inputs) -> Result<()> {
        let log = match &self.options.log {
            Some(LogTarget::File(pattern)) => Some(pattern),
            _ => None,
        };
        for pattern in [
            self.options.summary.as_ref(),
            self.options.timeline.as_ref(),
            log,
        ]
        .into_iter()
        .flatten()
        {
            let path = pattern.expand(&Process::default());
            let is_input = path
                .canonicalize()
                .is_ok_and(|path| inputs.all.contains(&path));
            let is_recording = path
                .extension()
                .is_some_and(|extension| extension == folder::EXTENSION);
            ensure!(
                !is_input && !is_recording,
                "{} is not written over, since it is a stored run",
                escape_path(&path)
            );
        }
        Ok(())
    }

    /// Returns false if a file could not be written to its end.
    fn replay_all(&self, inputs: &mut Inputs, summaries: &mut Summaries) -> Result<bool> {
        let mut recordings = std::mem::take(&mut inputs.recordings);
        recordings.sort_by_key(|(_, origin)| (origin.header.process.rank, origin.began_unix_ns));
        let origins: Vec<_> = recordings.iter().map(|(_, origin)| origin).collect();
        let (run_began, uses_wall_clock) = clocks::run_began(&origins);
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
                .map(Arc::new)
            });
        let (sink, mut pids, mut last, mut is_written) =
            (sink.transpose()?, HashSet::new(), None, true);
        for (index, ((path, origin), began)) in recordings.iter().zip(run_began).enumerate() {
            let process = &origin.header.process;
            let log = self
                .options
                .log
                .as_ref()
                .map(|target| Sink::log(target, process, self.names))
                .transpose()?;
            if let (Some(LogTarget::File(pattern)), Some(log)) = (&self.options.log, &log) {
                tell_if_renamed(&format!("log of {process}"), pattern, process, log.path());
            }
            let log = log.map(|sink| Log {
                sink,
                began,
                window,
            });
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
            last = sink
                .clone()
                .map(|sink| Timeline::new(sink, &origin.header, place));
            match replay(
                path,
                Part {
                    began,
                    window,
                    zone: self.options.zone.as_deref(),
                },
                log.as_ref(),
                last.as_ref(),
            ) {
                Ok(summary) => summaries.add(summary),
                Err(error) => inputs.refuse(path, &error),
            }
            is_written &= log.is_none_or(|log| log.sink.is_open());
        }
        is_written &= sink.is_none_or(|sink| sink.is_open());
        last.inspect(Timeline::close);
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
