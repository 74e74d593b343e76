//! Writing that cannot hurt the program: messages on stderr, and the files that grow as it runs.

use std::cell::Cell;
use std::fmt::Display;
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use crate::settings::LogTarget;
use crate::text::escape_path;
use crate::{ClaimedFile, FilePattern, Process, Settings, os};

/// Prints `tracy-opencl: MESSAGE` on stderr in one write. Pass users' text through [`escape`](crate::escape) first.
pub fn say(message: impl Display) {
    write_stderr(&format!("tracy-opencl: {message}\n"));
}

/// Prints `text` on stderr as it is. A closed or full stderr loses the text and nothing else.
pub fn write_stderr(text: &str) {
    let _ = os::write_all(std::io::stderr().as_fd(), text.as_bytes());
}

/// An output that threads share. It does not buffer: each thread brings whole records.
///
/// The first write error is reported on stderr and stops this output alone.
#[derive(Debug)]
pub struct Sink {
    /// `None` is stderr.
    file: Option<ClaimedFile>,
    /// Held for each write.
    turn: Mutex<()>,
    /// The bytes in whole records so far.
    length: AtomicU64,
    is_open: AtomicBool,
}

impl Sink {
    /// The log, if the settings ask for one. Says why if it cannot be opened.
    pub fn log(settings: &Settings, process: &Process) -> Option<Self> {
        match settings.log.as_ref()? {
            LogTarget::Stderr => Some(Self::new(None)),
            LogTarget::File(pattern) => Self::claim(pattern, settings, process),
        }
    }

    pub(crate) fn claim(
        pattern: &FilePattern,
        settings: &Settings,
        process: &Process,
    ) -> Option<Self> {
        let file = ClaimedFile::claim(pattern, process, settings.run.as_ref())
            .map_err(say)
            .ok()?;
        Some(Self::new(Some(file)))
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

    /// Writes out `records`, unmixed with other threads', and empties the buffer.
    pub fn flush(&self, records: &mut Vec<u8>) {
        if !records.is_empty() {
            self.write(records, true);
            records.clear();
        }
    }

    pub(crate) fn write(&self, records: &[u8], stays_open: bool) {
        thread_local! {
            static WRITING: Cell<*const Sink> = const { Cell::new(std::ptr::null()) };
        }
        // A signal handler that calls `exit` may have interrupted this thread's own turn.
        let interrupted = WRITING.replace(self);
        let turn = (!std::ptr::eq(interrupted, self))
            .then(|| self.turn.lock().unwrap_or_else(PoisonError::into_inner));
        self.write_in_turn(records, stays_open);
        drop(turn);
        WRITING.set(interrupted);
    }

    fn write_in_turn(&self, records: &[u8], stays_open: bool) {
        if !self.is_open() {
            return;
        }
        let result = match &self.file {
            Some(claimed) => {
                (claimed.file.get()).and_then(|file| os::write_all(file.as_fd(), records))
            }
            None => os::write_all(std::io::stderr().as_fd(), records),
        };
        self.is_open.store(stays_open && result.is_ok(), Relaxed);
        match (result, &self.file) {
            (Ok(()), _) => _ = self.length.fetch_add(records.len() as u64, Relaxed),
            (Err(cause), Some(claimed)) => {
                if let (Ok(file), false) = (claimed.file.get(), claimed.is_stream) {
                    // Leave no half record behind.
                    let _ = file.set_len(self.length.load(Relaxed));
                }
                let path = escape_path(&claimed.path);
                say(format_args!(
                    "stopped writing {path}: {cause}; the program goes on"
                ));
            }
            (Err(_), None) => {}
        }
    }
}
