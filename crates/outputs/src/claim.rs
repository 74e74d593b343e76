//! Taking an output file so that no other process of the run overwrites it.

use std::fs::{File, OpenOptions};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use os::{RunStart, is_stream};
use record::Process;
use record::text::escape_path;
use settings::{FILE_VARIABLES, FilePattern, with_suffix};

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
    pub fn claim(pattern: &FilePattern, process: &Process, run: Option<&Path>) -> io::Result<Self> {
        let first = pattern.expand(process);
        let first = std::path::absolute(&first).unwrap_or(first);
        let (mut path, is_stream, mut number) = (first.clone(), is_stream(&first), 1_u64);
        let file = loop {
            let taken = match is_stream {
                true => os::open_stream(&path).map(Some),
                false => take(&path, process.pid, run),
            };
            match taken.map_err(|cause| cannot_write(&path, cause))? {
                Some(file) => break file,
                None => number += 1,
            }
            path = with_suffix(&first, &number.to_string());
        };
        Ok(Self {
            path,
            file,
            is_stream,
        })
    }

    /// Makes `bytes` the file's whole content.
    pub fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        let write = || {
            let mut file = &self.file;
            if !self.is_stream {
                file.set_len(0)?;
                file.rewind()?;
            }
            os::write_file(file, bytes)
        };
        write().map_err(|cause| cannot_write(&self.path, cause))
    }
}

fn cannot_write(path: &Path, cause: io::Error) -> io::Error {
    io::Error::other(format!("cannot write {}: {cause}", escape_path(path)))
}

/// True for the first caller that asks this run's folder for `path`.
fn reserve(run: &Path, path: &Path) -> io::Result<bool> {
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((folder, path.file_name()));
    match File::create_new(run.join(format!("claim-{hash:x}"))) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        result => result.map(|_| true),
    }
}

fn take(path: &Path, pid: u32, run: Option<&Path>) -> io::Result<Option<File>> {
    // A process that outlives the launcher finds the run folder gone.
    let reserved = run.and_then(|run| reserve(run, path).ok());
    if reserved == Some(false) {
        return Ok(None);
    }
    let mut options = OpenOptions::new();
    options.write(true).create(true).truncate(false);
    let file = options.open(path)?;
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
