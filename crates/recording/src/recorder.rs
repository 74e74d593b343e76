//! Writes a process's recording: all of it, or only its last stretch.

use record::time::HostTime;

use crate::keep_last::KeepLast;
use crate::layout::Origin;
use crate::write::RecordingFile;

/// The first failure stops it, and is said once.
pub struct Recorder {
    file: RecordingFile,
    keep_last: Option<KeepLast>,
}

impl Recorder {
    pub fn new(file: RecordingFile, origin: &Origin, keep_last_ns: Option<u64>) -> Self {
        let keep_last = keep_last_ns.map(|ns| KeepLast::new(origin, ns));
        Self { file, keep_last }
    }

    /// Whether the next round should have a mark even if it is empty, so that time passes for an idle program too.
    pub fn wants_mark(&self, now: HostTime) -> bool {
        self.keep_last.as_ref().is_some_and(|its| its.is_due(now))
    }

    pub fn append(&mut self, rounds: &[u8]) {
        match &mut self.keep_last {
            None => self.file.append(rounds),
            Some(_) if rounds.is_empty() => {}
            Some(keep_last) => {
                if let Err(cause) = keep_last.append(&mut self.file, rounds) {
                    self.file.stop(&cause);
                    self.keep_last = None;
                }
            }
        }
    }

    /// No further round will come.
    pub fn finish(mut self) -> RecordingFile {
        if let Some(Err(cause)) = self.keep_last.map(|mut its| its.finish(&mut self.file)) {
            self.file.stop(&cause);
        }
        self.file
    }
}
