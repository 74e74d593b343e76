//! One recording, into the outputs. A run's reader does the same with one that is still growing.

use std::path::Path;

use analysis::units::duration;
use analysis::{Analysis, Summary};
use anyhow::Result;
use os::say;
use outputs::LogFile;
use outputs::timeline::Timeline;
use record::text::escape_path;
use record::time::Window;
use record::{Record, Timed};
use recording::{Ending, Origin, Recording, folder};

use super::part::{Part, ZoneTime};
use super::under_way::UnderWay;
use crate::progress::Progress;

/// The files that have a process's records one by one. A new such output is added here.
#[derive(Default)]
pub struct Files {
    pub log: Option<LogFile>,
    pub timeline: Option<Timeline>,
}

/// All that takes one process's records.
pub struct Outputs<'a> {
    origin: &'a Origin,
    part: Part<'a>,
    /// As the user gave it.
    window: Window,
    under_way: UnderWay,
    zone_time: ZoneTime,
    pub analysis: Analysis,
    files: &'a mut Files,
}

impl<'a> Outputs<'a> {
    pub fn new(origin: &'a Origin, part: Part<'a>, files: &'a mut Files) -> Self {
        let (window, part) = (part.window, part.within(origin));
        let analysis = Analysis::new(&origin.header, part.scope(origin.began()));
        Self {
            origin,
            part,
            window,
            under_way: UnderWay::default(),
            zone_time: ZoneTime::default(),
            analysis,
            files,
        }
    }

    #[inline]
    pub fn consume(&mut self, stream: usize, record: &Record<'_>) {
        let moved = self.part.moved(record);
        let record = &moved.as_ref().map_or(*record, Record::Stack);
        let discounted = self.under_way.discounted(record);
        let record = &discounted.as_ref().map_or(*record, Record::Timed);
        let Files { log, timeline } = &mut *self.files;
        if !self.part.has(record) && !self.under_way.has(record) {
            self.analysis.pass_over(stream, record);
            if let Some(timeline) = timeline {
                timeline.pass_over(stream, record);
            }
            return;
        }
        if self.part.zone.is_some() {
            self.zone_time.add(record);
            if let Record::TimedAgain(command) = *record {
                // The command itself lies outside the zone.
                let command = Timed {
                    zones: None,
                    ..*command
                };
                self.analysis.consume(stream, &Record::Timed(&command));
            }
        }
        self.analysis.consume(stream, record);
        log.iter_mut().for_each(|log| log.consume(stream, record));
        timeline
            .iter_mut()
            .for_each(|timeline| timeline.consume(stream, record));
    }

    pub fn flush(&mut self) {
        self.files.log.iter_mut().for_each(|log| log.sink.flush());
        self.files.timeline.iter_mut().for_each(Timeline::flush);
    }

    pub fn summary(mut self, ending: Ending, is_running: bool) -> Summary {
        self.flush();
        let (began, window, zone) = (self.part.began, self.part.window, self.part.zone);
        let [first, last] =
            [self.origin.began(), ending.time].map(|time| window.length_until(time.since(began)));
        let wall_ns = zone.map_or(last - first, |_| self.zone_time.total_ns);
        let summary = match is_running {
            true => self.analysis.summary_so_far(ending.time, wall_ns),
            false => self.analysis.summary(ending.time, ending.is_whole, wall_ns),
        };
        let mut summary = Summary {
            dropped_ns: self.origin.kept_from().since(self.origin.began()),
            window: Some(self.window).filter(|&window| window != Window::default()),
            zone: zone.map(String::from),
            run: self.origin.run.clone(),
            ..summary
        };
        summary.count_from_run(self.origin.began().since(began));
        // Of a zone around the one that is wanted, only a part is here.
        summary
            .zones
            .retain(|its| zone.is_none_or(|wanted| its.count > 0 || its.name == wanted));
        summary
    }
}

pub fn replay(
    path: &Path,
    part: Part<'_>,
    files: &mut Files,
    progress: &Progress,
) -> Result<Summary> {
    let (file, is_growing) = folder::open(path)?;
    let under_way = UnderWay::find(&file, &part)?;
    let mut recording = Recording::open(progress.follow(file))?;
    let origin = recording.origin.clone();
    let mut outputs = Outputs::new(&origin, part, files);
    outputs.under_way = under_way;
    let ending = recording.replay(|stream, record| match record {
        // Its names may never come, as in a recording that had no reader.
        Record::RawStack(stack) => outputs.consume(stream, &Record::Stack(&stack.with_addresses())),
        _ => outputs.consume(stream, record),
    })?;
    let (name, is_running) = (escape_path(path), is_growing && !ending.has_end);
    if ending.is_cut_short {
        say!("{name} is cut short; the report has what it holds");
    } else if !ending.has_end && !is_running {
        say!(
            "{name} does not tell how its process ended, and nothing is writing it. If it is a copy, that process may have been running"
        );
    }
    if part.window.for_ns > Some(0) && outputs.part.window.for_ns == Some(0) {
        let kept = duration(origin.kept_from().since(part.began));
        say!("{name} has dropped the time that --after and --for ask for: it begins at {kept}");
    }
    let mut summary = outputs.summary(ending, is_running);
    summary.name_recording(path);
    Ok(summary)
}
