//! Taking an output file so that no other process of the run overwrites it.

use std::fs::{File, OpenOptions};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use os::{RunStart, is_stream};
use record::Process;
use record::text::escape_path;
use settings::{FILE_VARIABLES, FilePattern, with_suffix};

use crate::run_folder::RunFolder;

/// An output file could not be opened.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", escape_path(.path))]
pub struct ClaimError {
    pub path: PathBuf,
    pub cause: io::Error,
}

/// An empty output file that belongs to one process.
#[derive(Debug)]
pub struct ClaimedFile {
    /// Where the file is, with any suffix that it needed.
    pub path: PathBuf,
    pub file: File,
    pub is_stream: bool,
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
                os::open_stream(&path).map(Some)
            } else {
                take(&path, process.pid, run)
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

    /// Makes `bytes` the file's whole content.
    pub fn replace(&self, bytes: &[u8]) -> Result<(), ClaimError> {
        let write = || {
            let mut file = &self.file;
            if !self.is_stream {
                file.set_len(0)?;
                file.rewind()?;
            }
            os::write_file(file, bytes)
        };
        write().map_err(|cause| ClaimError {
            path: self.path.clone(),
            cause,
        })
    }
}

fn take(path: &Path, pid: u32, run: Option<&RunFolder>) -> io::Result<Option<File>> {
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
    let modified = found.modified()?;
    let is_of_this_run =
        || RunStart::find(pid, &FILE_VARIABLES).is_some_and(|start| start.time <= modified);
    if reserved.is_none() && found.len() > 0 && is_of_this_run() {
        return Ok(None);
    }
    file.set_len(0)?;
    Ok(Some(file))
}
