//! The log of one process.

use log::Lines;
use record::Record;
use record::time::{HostTime, Window};

use crate::sink::Sink;

#[derive(Debug)]
pub struct LogFile {
    pub sink: Sink,
    unused: Lines,
    streams: Vec<Lines>,
}

impl LogFile {
    /// Its times and its window count from `began`.
    pub fn new(sink: Sink, began: HostTime, window: Window) -> Self {
        Self {
            sink,
            unused: Lines::new(began, window),
            streams: Vec::new(),
        }
    }

    pub fn consume(&mut self, stream: usize, record: &Record<'_>) {
        if self.sink.is_open() {
            self.streams
                .resize(self.streams.len().max(stream + 1), self.unused.clone());
            self.streams[stream].add(record, &mut self.sink.buffer);
            self.sink.flush_if_due();
        }
    }
}
