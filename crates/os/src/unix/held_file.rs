//! A file that stays open inside somebody else's process.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, IntoRawFd};
use std::os::unix::fs::MetadataExt;

use super::files;

/// The program may close its descriptor, as daemons do, and open a file of its own under that number.
#[derive(Debug)]
pub struct HeldFile {
    /// `None` only while it is dropped.
    file: Option<File>,
    identity: (u64, u64),
    may_be_pipe: bool,
}

impl HeldFile {
    pub fn new(file: File) -> io::Result<Self> {
        let file = files::away_from_standard_streams(file)?;
        Ok(Self {
            identity: identity(&file)?,
            may_be_pipe: !file.metadata()?.is_file(),
            file: Some(file),
        })
    }

    /// The file, if its descriptor is still ours.
    pub fn get(&self) -> io::Result<&File> {
        let is_ours = |file: &&File| identity(file).is_ok_and(|found| found == self.identity);
        let file = self.file.as_ref().filter(is_ours);
        file.ok_or_else(|| io::Error::other("the program has closed its descriptor"))
    }

    /// A closed pipe or a file size limit is an error here, never a signal.
    pub fn write_all(&self, bytes: &[u8]) -> io::Result<()> {
        files::write_all(self.get()?.as_fd(), self.may_be_pipe, bytes)
    }
}

impl Drop for HeldFile {
    fn drop(&mut self) {
        if self.get().is_err() {
            self.file.take().map(File::into_raw_fd);
        }
    }
}

fn identity(file: &File) -> io::Result<(u64, u64)> {
    file.metadata().map(|found| (found.dev(), found.ino()))
}
