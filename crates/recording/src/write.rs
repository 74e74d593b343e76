//! The file of a recording, as it grows.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::path::PathBuf;

use record::text::escape_path;

use crate::layout::{LENGTH_AT, MAGIC, Origin, PREFIX, VERSION, join, length_word};

/// It is sound after each round, and locked while it is open.
#[derive(Debug)]
pub struct RecordingFile {
    pub path: PathBuf,
    pub file: File,
    /// `None` once it has stopped.
    length: Option<u64>,
}

impl RecordingFile {
    /// `file` is empty.
    pub(crate) fn new(path: PathBuf, file: File, origin: &Origin) -> io::Result<Self> {
        let json = serde_json::to_vec(origin)?;
        let length = (PREFIX + json.len()) as u64;
        let words = [
            MAGIC,
            join(VERSION, json.len() as u32),
            join(crc32fast::hash(&json), 0),
            length_word(length),
        ];
        os::write_file(&file, &[words.as_flattened(), &json].concat())?;
        Ok(Self {
            path,
            file,
            length: Some(length),
        })
    }

    /// The first failure stops the recording, and is said once.
    pub fn append(&mut self, rounds: &[u8]) {
        if let Err(cause) = self.try_append(rounds) {
            self.stop(&cause);
        }
    }

    pub(crate) fn try_append(&mut self, rounds: &[u8]) -> io::Result<()> {
        if let Some(length) = self.length.filter(|_| !rounds.is_empty()) {
            self.length = Some(self.append_at(length, rounds)?);
        }
        Ok(())
    }

    pub(crate) fn stop(&mut self, cause: &io::Error) {
        self.length = None;
        let path = escape_path(&self.path);
        os::say!("stopped recording to {path}: {cause}; the program goes on")
    }

    /// Returns the new length.
    fn append_at(&self, before: u64, rounds: &[u8]) -> io::Result<u64> {
        let mut file = &self.file;
        if file.seek(SeekFrom::End(0))? != before {
            let cause = "something else has changed the file's length";
            return Err(io::Error::other(cause));
        }
        let written = os::write_file(file, rounds);
        // Where only a part was written, the file then reads as cut short, and gives what it holds.
        let length = before + rounds.len() as u64;
        file.seek(SeekFrom::Start(LENGTH_AT as u64))?;
        os::write_file(file, &length_word(length))?;
        written.map(|()| length)
    }
}
