//! Taking an output file so that no other process of the run overwrites it.

use std::fs::{File, OpenOptions};
use std::io::{self, Seek};
use std::os::fd::{AsFd, RawFd};
use std::path::{Path, PathBuf};

use crate::file_pattern::with_suffix;
use crate::held_file::HeldFile;
use crate::run_folder::RunFolder;
use crate::{FilePattern, Process, os, run_start, text::escape_path};

/// An output file could not be opened.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", escape_path(.path))]
pub struct ClaimError {
    /// The file.
    pub path: PathBuf,
    /// What the system said.
    pub cause: io::Error,
}

/// An empty output file that belongs to one process. It is closed on `exec`.
#[derive(Debug)]
pub struct ClaimedFile {
    /// Where the file is, with any suffix that it needed.
    pub path: PathBuf,
    pub(crate) file: HeldFile,
    pub(crate) is_stream: bool,
}

/// Whether `path` is a pipe, a device or an inherited descriptor: shared by all, and never truncated.
pub fn is_stream(path: &Path) -> bool {
    inherited_descriptor(path).is_some()
        || path
            .metadata()
            .is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn inherited_descriptor(path: &Path) -> Option<RawFd> {
    match path.to_str()? {
        "/dev/stdout" => Some(1),
        "/dev/stderr" => Some(2),
        path => ["/dev/fd/", "/proc/self/fd/"]
            .iter()
            .find_map(|folder| path.strip_prefix(folder)?.parse().ok()),
    }
}

impl ClaimedFile {
    /// Takes the first of `out.json`, `out.2.json`, … that no process of this run has, and empties it.
    ///
    /// Without a run folder, the run is taken to have begun with the oldest ancestor that was started with
    /// the layer's variables.
    pub fn claim(
        pattern: &FilePattern,
        process: &Process,
        run: Option<&RunFolder>,
    ) -> Result<Self, ClaimError> {
        let first = pattern.expand(process);
        let mut path = std::path::absolute(&first).unwrap_or(first);
        let (first, is_stream) = (path.clone(), is_stream(&path));
        let mut number = 1_u64;
        loop {
            let taken = if is_stream {
                open_stream(&path).map(Some)
            } else {
                take(&path, run)
            };
            match taken {
                Ok(Some(file)) => {
                    return Ok(Self {
                        path,
                        file,
                        is_stream,
                    });
                }
                Ok(None) => number += 1,
                Err(cause) => return Err(ClaimError { path, cause }),
            }
            path = with_suffix(&first, &number.to_string());
        }
    }

    /// Opens again a file that a process of this run claimed and left unwritten.
    pub fn reopen(path: &Path) -> Result<Self, ClaimError> {
        let (path, is_stream) = (path.to_owned(), is_stream(path));
        match if is_stream {
            open_stream(&path)
        } else {
            File::create(&path).and_then(HeldFile::new)
        } {
            Ok(file) => Ok(Self {
                path,
                file,
                is_stream,
            }),
            Err(cause) => Err(ClaimError { path, cause }),
        }
    }

    /// Makes `bytes` the file's whole content.
    pub fn replace(&self, bytes: &[u8]) -> Result<(), ClaimError> {
        let write = || {
            let mut file = self.file.get()?;
            if !self.is_stream {
                file.set_len(0)?;
                file.rewind()?;
            }
            os::write_all(file.as_fd(), bytes)
        };
        write().map_err(|cause| ClaimError {
            path: self.path.clone(),
            cause,
        })
    }
}

fn open_stream(path: &Path) -> io::Result<HeldFile> {
    HeldFile::new(match inherited_descriptor(path) {
        // Opened anew, a redirected stream would have its own offset, and the program overwrite us.
        Some(descriptor) => os::duplicate(descriptor)?,
        None => OpenOptions::new().append(true).open(path)?,
    })
}

fn take(path: &Path, run: Option<&RunFolder>) -> io::Result<Option<HeldFile>> {
    // A process that outlives the launcher finds the run folder gone.
    let reserved = run.and_then(|run| run.reserve(path).ok());
    if reserved == Some(false) {
        return Ok(None);
    }
    let file = OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    if !os::lock_unless_taken(&file) {
        return Ok(None);
    }
    let found = file.metadata()?;
    if reserved.is_none() && found.len() > 0 && run_start::is_before(found.modified()?) {
        return Ok(None);
    }
    file.set_len(0)?;
    HeldFile::new(file).map(Some)
}
