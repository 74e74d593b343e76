//! The private folder through which traced processes report to their launcher.
//!
//! The layer uses it through [`Reporter`](crate::Reporter). Each announcement has a subfolder of its own, so a
//! process id can announce twice, before and after `exec`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::held_file::HeldFile;
use crate::{Process, Summary, os};

const PROCESS_PREFIX: &str = "process-";
const ANNOUNCEMENT: &str = "announcement";
const ALIVE: &str = "alive";
const CHECKPOINT: &str = "checkpoint";
const FINISHED: &str = "finished";

/// An existing run folder. The launcher makes and removes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunFolder(pub PathBuf);

/// What a process says when it loads the layer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Announcement {
    /// Who it is.
    pub process: Process,
    /// The port on which its Tracy client listens, if it does.
    pub port: Option<u16>,
    /// The summary file that it claimed.
    pub summary_path: Option<OsString>,
}

/// One announcement's subfolder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Record(PathBuf);

impl RunFolder {
    /// The records so far, in no order. One may be listed before its announcement can be read.
    pub fn records(&self) -> Vec<Record> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        entries
            .filter(|entry| {
                entry
                    .file_name()
                    .to_string_lossy()
                    .starts_with(PROCESS_PREFIX)
            })
            .map(|entry| Record(entry.path()))
            .collect()
    }

    /// The process counts as alive while it keeps the returned file open.
    pub(crate) fn announce(&self, announcement: &Announcement) -> io::Result<(Record, File)> {
        let mut number = 1_u64;
        let record = loop {
            let folder = self.0.join(format!(
                "{PROCESS_PREFIX}{}-{number}",
                announcement.process.pid
            ));
            match fs::create_dir(&folder) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                result => break result.map(|()| Record(folder))?,
            }
        };
        let alive = os::away_from_standard_streams(File::create(record.0.join(ALIVE))?)?;
        os::hold_while_alive(&alive);
        record.store(ANNOUNCEMENT, announcement)?;
        Ok((record, alive))
    }

    /// True for the first caller in this run that asks for `path`.
    pub(crate) fn reserve(&self, path: &Path) -> io::Result<bool> {
        let mut hasher = DefaultHasher::new();
        let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
        (folder, path.file_name()).hash(&mut hasher);
        match File::create_new(self.0.join(format!("claim-{:x}", hasher.finish()))) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            result => result.map(|_| true),
        }
    }
}

impl Record {
    /// The announcement, once it is whole.
    pub fn announcement(&self) -> Option<Announcement> {
        serde_json::from_slice(&fs::read(self.0.join(ANNOUNCEMENT)).ok()?).ok()
    }

    /// The latest checkpoint, if there was time for one.
    pub fn checkpoint(&self) -> Option<Summary> {
        serde_json::from_slice(&fs::read(self.0.join(CHECKPOINT)).ok()?).ok()
    }

    /// Whether the process wrote its own summary.
    pub fn is_finished(&self) -> bool {
        self.0.join(FINISHED).exists()
    }

    /// Whether the process still runs the program that announced. Ask from another process.
    pub fn is_alive(&self) -> bool {
        File::open(self.0.join(ALIVE)).is_ok_and(|file| os::is_held(&file))
    }

    pub(crate) fn store_checkpoint(&self, summary: &Summary) -> io::Result<()> {
        self.store(CHECKPOINT, summary)
    }

    pub(crate) fn mark_finished(&self) -> io::Result<()> {
        File::create(self.0.join(FINISHED)).map(drop)
    }

    fn store(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        let (draft, bytes) = (self.0.join("draft"), serde_json::to_vec(value)?);
        os::write_all(HeldFile::new(File::create(&draft)?)?.get()?.as_fd(), &bytes)?;
        fs::rename(draft, self.0.join(name))
    }
}
