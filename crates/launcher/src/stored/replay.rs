//! One recording, through the consumers that a running program has.

use std::cell::RefCell;
use std::fs::File;
use std::path::Path;

use analysis::{Analysis, Summary, Tally, ThreadAnalysis};
use anyhow::Result;
use os::say;
use outputs::log::{Log, ThreadLog};
use outputs::timeline::{ThreadTimeline, Timeline};
use record::text::escape_path;
use record::time::Window;
use record::{Consumer, Record, Timed};
use recording::Recording;

use super::part::{Part, ZoneTime};
use crate::progress::Progress;

struct Consumers<'a> {
    part: Part<'a>,
    zone_time: &'a RefCell<ZoneTime>,
    analysis: ThreadAnalysis<&'a Analysis>,
    log: Option<ThreadLog<'a>>,
    timeline: Option<ThreadTimeline<'a>>,
}

impl Consumer for Consumers<'_> {
    #[inline]
    fn consume(&mut self, record: &Record<'_>) {
        if self.part.has(record) {
            if self.part.zone.is_some() {
                self.zone_time.borrow_mut().add(record);
            }
            if let (Some(_), &Record::TimedAgain(command)) = (self.part.zone, record) {
                // The command itself lies outside the zone.
                self.analysis.consume(&Record::Timed(&Timed {
                    zones: None,
                    ..*command
                }));
            }
            self.analysis.consume(record);
            self.log.consume(record);
            self.timeline.consume(record);
        } else {
            self.analysis.pass_over(record);
            if let Some(timeline) = &mut self.timeline {
                timeline.pass_over(record);
            }
        }
    }

    /// Other threads' records are about to overtake these.
    fn pause(&mut self) {
        self.analysis.hand_over();
        self.timeline.as_mut().map(ThreadTimeline::hand_over);
    }
}

pub fn replay(
    path: &Path,
    part: Part<'_>,
    log: Option<&Log>,
    timeline: Option<&Timeline>,
    progress: &Progress,
) -> Result<Summary> {
    let mut recording = Recording::open(progress.follow(File::open(path)?))?;
    let analysis = Analysis::new(
        &recording.origin.header,
        part.scope(recording.origin.began()),
    );
    let zone_time = &RefCell::default();
    let (threads, ending) = recording.replay(|| Consumers {
        part,
        zone_time,
        analysis: ThreadAnalysis::new(&analysis),
        log: log.map(ThreadLog::new),
        timeline: timeline.map(ThreadTimeline::new),
    })?;
    if ending.is_cut_short {
        say(format_args!(
            "{} is cut short; the report has what it holds",
            escape_path(path)
        ));
    }
    let mut total = Tally::default();
    for mut thread in threads {
        thread.analysis.move_into(&mut total, true);
        thread.timeline.as_mut().map(ThreadTimeline::finish);
    }
    timeline.map(Timeline::finish);
    analysis.conclude(&mut total, ending.is_whole.then_some(ending.time));
    let [began, ended] = [recording.origin.began(), ending.time]
        .map(|time| part.window.length_until(time.since(part.began)));
    let wall_ns = part
        .zone
        .map_or(ended - began, |_| zone_time.borrow().total_ns);
    let mut summary = Summary {
        complete: ending.is_whole,
        window: Some(part.window).filter(|&window| window != Window::default()),
        zone: part.zone.map(String::from),
        ..total.summary(&recording.origin.header, wall_ns)
    };
    // Of a zone around the one that is wanted, only a part is here.
    summary.zones.retain(|zone| {
        part.zone
            .is_none_or(|wanted| zone.count > 0 || zone.name == wanted)
    });
    Ok(summary)
}
