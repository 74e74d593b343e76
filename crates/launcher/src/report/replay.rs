//! One recording, through the consumers that a running program has.

use std::fs::File;
use std::path::Path;

use analysis::{Summary, Tally};
use anyhow::Result;
use os::say;
use outputs::log::{Log, ThreadLog};
use outputs::timeline::{ThreadTimeline, Timeline};
use record::text::escape_path;
use record::time::{HostTime, Window};
use record::{Consumer, Record};
use recording::Recording;

/// The part of a process's records that is wanted.
#[derive(Clone, Copy)]
pub struct Part {
    /// The run's first call, on this process's clock.
    pub began: HostTime,
    pub window: Window,
}

struct Consumers<'a> {
    part: Part,
    tally: Tally,
    log: Option<ThreadLog<'a>>,
    timeline: Option<ThreadTimeline<'a>>,
}

impl Consumer for Consumers<'_> {
    #[inline]
    fn consume(&mut self, record: &Record<'_>) {
        if record
            .called()
            .is_none_or(|called| self.part.window.contains(called.since(self.part.began)))
        {
            self.tally.consume(record);
            self.log.consume(record);
            self.timeline.consume(record);
        }
    }
}

pub fn replay(
    path: &Path,
    part: Part,
    log: Option<&Log>,
    timeline: Option<&Timeline>,
) -> Result<Summary> {
    let mut recording = Recording::open(File::open(path)?)?;
    let (threads, ending) = recording.replay(|| Consumers {
        part,
        tally: Tally::default(),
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
        thread.tally.move_into(&mut total);
        thread.timeline.as_mut().map(ThreadTimeline::finish);
    }
    let [began, ended] = [recording.origin.began(), ending.time]
        .map(|time| part.window.length_until(time.since(part.began)));
    Ok(Summary {
        complete: ending.is_whole,
        window: Some(part.window).filter(|&window| window != Window::default()),
        ..total.summary(&recording.origin.header, ended - began)
    })
}
