//! The files that grow as the program runs.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use os::locks::lock;
use record::Process;
use record::text::escape_path;

use crate::claim::{ClaimError, ClaimedFile};
use crate::run_folder::RunFolder;
use crate::settings::{FilePattern, LogTarget};

/// An output that threads share. It does not buffer: each thread brings whole lines.
///
/// The first write error is reported on stderr and stops this output alone.
#[derive(Debug)]
pub struct Sink {
    /// `None` is stderr.
    file: Option<ClaimedFile>,
    /// Held for each write.
    turn: Mutex<()>,
    /// The bytes in whole lines so far.
    length: AtomicU64,
    is_open: AtomicBool,
}

impl Sink {
    pub fn log(
        target: &LogTarget,
        process: &Process,
        run: Option<&RunFolder>,
    ) -> Result<Self, ClaimError> {
        match target {
            LogTarget::Stderr => Ok(Self::new(None)),
            LogTarget::File(pattern) => Self::claim(pattern, process, run),
        }
    }

    pub fn claim(
        pattern: &FilePattern,
        process: &Process,
        run: Option<&RunFolder>,
    ) -> Result<Self, ClaimError> {
        ClaimedFile::claim(pattern, process, run).map(|file| Self::new(Some(file)))
    }

    /// `None` for stderr.
    pub fn path(&self) -> Option<&std::path::Path> {
        self.file.as_ref().map(|file| &*file.path)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.length.load(Relaxed) == 0
    }

    fn new(file: Option<ClaimedFile>) -> Self {
        Self {
            file,
            turn: Mutex::new(()),
            length: AtomicU64::new(0),
            is_open: AtomicBool::new(true),
        }
    }

    /// False once the output has stopped, when formatting for it is wasted work.
    #[inline]
    pub fn is_open(&self) -> bool {
        self.is_open.load(Relaxed)
    }

    /// Writes out `lines`, unmixed with other threads', and empties the buffer.
    pub fn flush(&self, lines: &mut Vec<u8>) {
        if !lines.is_empty() {
            self.write(lines, true);
            lines.clear();
        }
    }

    pub(crate) fn write(&self, lines: &[u8], stays_open: bool) {
        thread_local! {
            static WRITING: Cell<*const Sink> = const { Cell::new(std::ptr::null()) };
        }
        // A signal handler that calls `exit` may have interrupted this thread's own turn.
        let interrupted = WRITING.replace(self);
        let turn = (!std::ptr::eq(interrupted, self)).then(|| lock(&self.turn));
        self.write_in_turn(lines, stays_open);
        drop(turn);
        WRITING.set(interrupted);
    }

    fn write_in_turn(&self, lines: &[u8], stays_open: bool) {
        if !self.is_open() {
            return;
        }
        let result = match &self.file {
            Some(claimed) => claimed.file.write_all(lines),
            None => os::write_stderr(lines),
        };
        self.is_open.store(stays_open && result.is_ok(), Relaxed);
        match (result, &self.file) {
            (Ok(()), _) => _ = self.length.fetch_add(lines.len() as u64, Relaxed),
            (Err(cause), Some(claimed)) => {
                if let (Ok(file), false) = (claimed.file.get(), claimed.is_stream) {
                    // Leave no half line behind.
                    let _ = file.set_len(self.length.load(Relaxed));
                }
                let path = escape_path(&claimed.path);
                os::say(format_args!(
                    "stopped writing {path}: {cause}; the program goes on"
                ));
            }
            (Err(_), None) => {}
        }
    }
}
