//! `tracy-opencl report`.

use std::collections::HashSet;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use os::say;
use outputs::terminal::Rows;
use outputs::timeline::{Place, Timeline};
use outputs::{ClaimedFile, LogFile, Sink};
use record::Process;
use record::text::escape_path;
use record::time::Window;
use settings::{Boundary, FilePattern, LogTarget};

use crate::cli::ReportOptions;
use crate::folder::new_folder;
use crate::print::print;
use crate::progress::Progress;
use crate::stored::{self, Inputs, Part, replay};
use crate::summaries::Summaries;
use crate::tracy::{Recorded, Viewers};

pub fn report(options: &ReportOptions) -> Result<ExitCode> {
    let mut summaries = Summaries::default();
    let mut inputs = Inputs::read(&options.inputs, |summary| summaries.add(summary));
    inputs.check()?;
    let boundary = options.sites.boundary(Boundary::default());
    let needs_records = options.log.is_some()
        || boundary != Boundary::default()
        || options.timeline.is_some()
        || options.zone.is_some()
        || options.after.or(options.length).is_some();
    ensure!(
        !needs_records || inputs.summaries == 0,
        "--log, --timeline, --zone, --skip, --focus, --after and --for need recordings, and a summary holds only totals: use `run --record`"
    );
    let viewers = Viewers::prepare(options, &inputs)?;
    // It keeps two outputs from taking one name.
    let has_files = needs_records || options.summary.is_some() || options.html.is_some();
    let folder = (has_files || options.capture.is_some())
        .then(new_folder)
        .transpose()?;
    let names = folder.as_ref().map(|folder| folder.path());
    let targets = Targets {
        options,
        names,
        boundary,
    };
    targets.spare(&inputs)?;
    if let Some(zone) = &options.zone {
        let paths = inputs.recordings.iter().map(|(path, _)| path.as_path());
        stored::require_zone(zone, paths)?;
    }
    let (is_written, recorded) = targets.replay_all(&mut inputs, &mut summaries)?;
    inputs.check()?;

    print(summaries.text(Rows::all_if(options.all)))?;
    let page = options.html.as_ref().map(|file| (file, summaries.page()));
    let summary = summaries.into_summary();
    let process = unranked(&summary.process);
    if let Some(pattern) = &options.summary {
        let file = targets.claim("summary", pattern, &process)?;
        file.replace(&summary.to_json())?;
    }
    if let Some((pattern, page)) = page {
        let file = targets.claim("page", pattern, &process)?;
        file.replace(page.as_bytes())?;
    }
    if let Some(viewers) = viewers {
        viewers.show(&recorded, names)?;
    }
    Ok(ExitCode::from(u8::from(!is_written)))
}

struct Targets<'a> {
    options: &'a ReportOptions,
    names: Option<&'a Path>,
    boundary: Boundary,
}

impl Targets<'_> {
    fn spare(&self, inputs: &Inputs) -> Result<()> {
        let options = self.options;
        let log = options.log.as_ref().and_then(LogTarget::file);
        let others = [
            &options.summary,
            &options.html,
            &options.timeline,
            &options.capture,
        ];
        let mut patterns = others.into_iter().flatten().chain(log);
        patterns.try_for_each(|pattern| inputs.spare(&pattern.expand(&Process::default())))
    }

    fn claim(&self, what: &str, pattern: &FilePattern, process: &Process) -> Result<ClaimedFile> {
        let file = ClaimedFile::claim(pattern, process, self.names)?;
        if file.path.file_name() != pattern.expand(process).file_name() {
            let path = escape_path(&file.path);
            say!("the {what} is in {path}, since another output has its name");
        }
        Ok(file)
    }

    /// Returns false if a file could not be written to its end, and where each recording lies in the run.
    fn replay_all(
        &self,
        inputs: &mut Inputs,
        summaries: &mut Summaries,
    ) -> Result<(bool, Vec<Recorded<'_>>)> {
        let progress = match self.options.log {
            Some(LogTarget::Stderr) => Progress::default(),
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
            || self.options.serve
            || self.options.capture.is_some()
            || window != Window::default();
        if uses_wall_clock && has_times {
            say(
                "these processes share no clock, so those of different hosts are lined up by the wall clock, and only as exactly as it is set",
            );
        }
        let (mut sink, mut pids, mut is_written) = (None, HashSet::new(), true);
        if let (Some(pattern), Some(first)) = (&self.options.timeline, origins.first()) {
            let file = self.claim("timeline", pattern, &unranked(&first.header.process))?;
            sink = Some(Sink::new(Some(file)));
        }
        let mut recorded = Vec::new();
        for (index, ((path, origin), began)) in recordings.iter().zip(run_began).enumerate() {
            let process = &origin.header.process;
            let mut files = stored::Files::default();
            if let Some(target) = &self.options.log {
                let claim = |pattern| self.claim(&format!("log of {process}"), pattern, process);
                let sink = Sink::new(target.file().map(claim).transpose()?);
                files.log = Some(LogFile::new(sink, began, window));
            }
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
            let begin = |sink| Timeline::new(sink, &origin.header, place);
            files.timeline = sink.take().map(begin);
            let zone = self.options.zone.as_deref();
            let part = Part {
                began,
                window,
                zone,
                boundary: Some(&self.boundary),
            };
            match replay(path, part, &mut files, &progress) {
                Ok(summary) => summaries.add(summary),
                Err(error) => inputs.refuse(path, &error),
            }
            is_written &= files.log.is_none_or(|log| log.sink.is_open());
            sink = files.timeline.map(Timeline::finish);
            let (path, origin) = (path.clone(), origin.clone());
            recorded.push(Recorded {
                path,
                origin,
                place,
                part,
            });
        }
        sink.iter_mut().for_each(Timeline::close);
        is_written &= sink.is_none_or(|sink| sink.is_open());
        Ok((is_written, recorded))
    }
}

/// For the name of a file that is of all ranks.
fn unranked(process: &Process) -> Process {
    Process {
        rank: None,
        ..process.clone()
    }
}
