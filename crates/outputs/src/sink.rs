//! The files that grow as the program runs.

use record::text::escape_path;

use crate::claim::ClaimedFile;

const FILE_BUFFER: usize = 64 << 10;
/// Others may write to a stream too, and only a short write is never mixed with theirs.
const STREAM_BUFFER: usize = 2 << 10;

/// The first write error is reported on stderr, and stops this output alone.
#[derive(Debug, Default)]
pub struct Sink {
    /// `None` is stderr.
    pub file: Option<ClaimedFile>,
    /// What is yet to be written. It is flushed only when it ends with a whole entry.
    pub buffer: Vec<u8>,
    written: u64,
    has_failed: bool,
}

impl Sink {
    pub fn new(file: Option<ClaimedFile>) -> Self {
        Self {
            file,
            ..Self::default()
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.written == 0 && self.buffer.is_empty()
    }

    /// False once the output has stopped, when formatting for it is wasted work.
    pub fn is_open(&self) -> bool {
        !self.has_failed
    }

    pub(crate) fn flush_if_due(&mut self) {
        let is_file = self.file.as_ref().is_some_and(|file| !file.is_stream);
        if self.buffer.len() >= if is_file { FILE_BUFFER } else { STREAM_BUFFER } {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        let result = match &self.file {
            _ if self.has_failed || self.buffer.is_empty() => return self.buffer.clear(),
            Some(claimed) => os::write_file(&claimed.file, &self.buffer),
            None => os::write_stderr(&self.buffer),
        };
        self.has_failed = result.is_err();
        match (result, &self.file) {
            (Ok(()), _) => self.written += self.buffer.len() as u64,
            (Err(cause), Some(claimed)) => {
                if !claimed.is_stream {
                    // Leave no half line behind.
                    let _ = claimed.file.set_len(self.written);
                }
                let path = escape_path(&claimed.path);
                os::say!("stopped writing {path}: {cause}; the program goes on");
            }
            (Err(_), None) => {}
        }
        self.buffer.clear();
    }
}
