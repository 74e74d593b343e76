//! Device time that a sample may have missed.
//!
//! A sample's own spread says nothing of rare long commands that it has never met, but the program has
//! to wait for those. So each wait is compared with what the commands before it usually take. Time that
//! neither they nor anything else explains is added to their error, unless it is noise.

mod batches;
mod excess;
mod log;

use record::Record;
use record::time::HostTime;

use crate::evidence::Key;
use crate::tally::Rows;
use batches::Queues;
use excess::Excess;
use log::Log;

/// Times come later than their calls, so the log is kept until it has this length.
const JUDGED_AT: usize = 1 << 17;

#[derive(Debug, Default)]
pub struct Missed {
    log: Log,
    queues: Queues,
    excess: Excess,
}

impl Missed {
    pub fn new(began: HostTime) -> Self {
        let mut missed = Self::default();
        missed.log.began = began;
        missed
    }

    /// `key` is `None` outside the scope.
    pub fn add(&mut self, stream: usize, record: &Record<'_>, key: Option<Key>, rows: &Rows) {
        self.log.add(stream, record, key);
        if self.log.events.len() >= JUDGED_AT {
            self.judge(self.log.events.len() / 2, rows);
        }
    }

    /// Tells each row how much time it may have beyond its estimate.
    pub fn finish(mut self, rows: &mut Rows) {
        self.judge(self.log.events.len(), rows);
        self.excess.charge(&self.log.stalls, rows);
    }

    fn judge(&mut self, events: usize, rows: &Rows) {
        let (events, explained) = self.log.take_oldest(events);
        let batches = self.queues.replay(events, rows);
        self.excess.add(&batches, explained);
    }
}
