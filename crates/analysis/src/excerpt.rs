//! One stretch of a running process, with the commands that were enqueued in it.

use record::Record;
use record::time::{HostTime, Window};

use crate::analysis::{Analysis, Ending};
use crate::summary::Summary;

/// It must get every record that the whole analysis gets, until it is closed or its summary is taken.
#[derive(Debug)]
pub struct Excerpt {
    analysis: Analysis,
    began: HostTime,
    ended: Option<HostTime>,
    /// When the last of its commands ended, which may be later.
    last_end: HostTime,
}

impl Analysis {
    pub fn excerpt(&self, began: HostTime) -> Excerpt {
        Excerpt {
            analysis: self.branch(began),
            began,
            ended: None,
            last_end: began,
        }
    }
}

impl Excerpt {
    pub fn consume(&mut self, stream: usize, record: &Record<'_>) {
        let called = record.called();
        let is_after = |ended| called.is_none_or(|called| called >= ended);
        match record {
            // The whole analysis keeps these.
            Record::Stack(_)
            | Record::Code(_)
            | Record::SampledFrame(_)
            | Record::Kernel(_)
            | Record::EventCost(..) => {}
            // What was lost after the end may be its commands' times.
            Record::Lost(_) => self.analysis.consume(stream, record),
            _ if self.ended.is_some_and(is_after) => {}
            _ if called.is_some_and(|called| called < self.began) => {
                self.analysis.pass_over(stream, record)
            }
            _ => {
                if let Record::Timed(command) = record
                    && let Ok(timing) = command.timing
                {
                    self.last_end = self.last_end.max(timing.span.end);
                }
                self.analysis.consume(stream, record)
            }
        }
    }

    /// Only the first call counts.
    pub fn end(&mut self, at: HostTime) {
        self.ended.get_or_insert(at);
    }

    /// Whether it has ended, and all its commands have been timed.
    pub fn is_whole(&self) -> bool {
        self.ended.is_some() && self.unfinished() == 0
    }

    /// How many of its commands have not been timed yet.
    pub fn unfinished(&self) -> u64 {
        self.analysis.in_flight.counted
    }

    /// Call it before it goes without further records. Earlier commands that are still running would otherwise pass for idle time.
    pub fn close(&mut self, whole: &Analysis) {
        let in_flight = &mut self.analysis.in_flight;
        in_flight.add_earlier(&whole.in_flight, self.began);
    }

    /// The process's first call was at `first_call`.
    pub fn summary(mut self, whole: &Analysis, first_call: HostTime) -> Summary {
        let (began, ended) = (self.began, self.ended.unwrap_or(self.began));
        let over = ended.max(self.last_end);
        self.close(whole);
        let summary =
            (self.analysis).conclude(&whole.catalog, over, Ending::Excerpt, over.since(began));
        Summary {
            window: Some(Window {
                after_ns: began.since(first_call),
                for_ns: Some(ended.since(began)),
            }),
            unreleased: Default::default(),
            ..summary
        }
    }
}
