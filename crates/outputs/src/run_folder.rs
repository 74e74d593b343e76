//! The private folder through which traced processes report to their launcher.
//!
//! The layer uses it through its `Reporter`. Each announcement has a subfolder of its own, so a
//! process id can announce twice, before and after `exec`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use analysis::{Summary, Tally};
use os::HeldFile;
use record::Header;
use serde::{Deserialize, Serialize};

const PROCESS_PREFIX: &str = "process-";
const ANNOUNCEMENT: &str = "announcement";
const ALIVE: &str = "alive";
/// A line for each: the wall time, and what has happened since the line before.
const CHECKPOINTS: &str = "checkpoints";
const FINISHED: &str = "finished";

/// An existing run folder. The launcher makes and removes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunFolder(pub PathBuf);

/// What a process says when it loads the layer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Announcement {
    pub header: Header,
    /// The port on which its Tracy client listens, if it does.
    pub port: Option<u16>,
    /// The summary file that it claimed.
    pub summary_path: Option<OsString>,
}

/// One announcement's subfolder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProcessFolder(PathBuf);

impl RunFolder {
    /// The processes so far, in no order. One may be listed before its announcement can be read.
    pub fn processes(&self) -> Vec<ProcessFolder> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        entries
            .filter(|entry| {
                entry
                    .file_name()
                    .to_string_lossy()
                    .starts_with(PROCESS_PREFIX)
            })
            .map(|entry| ProcessFolder(entry.path()))
            .collect()
    }

    /// The process counts as alive while it keeps the returned file open.
    pub(crate) fn announce(
        &self,
        announcement: &Announcement,
    ) -> io::Result<(ProcessFolder, HeldFile)> {
        let mut number = 1_u64;
        let process = loop {
            let folder = self.0.join(format!(
                "{PROCESS_PREFIX}{}-{number}",
                announcement.header.process.pid
            ));
            match fs::create_dir(&folder) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                result => break result.map(|()| ProcessFolder(folder))?,
            }
        };
        let alive = HeldFile::new(File::create(process.0.join(ALIVE))?)?;
        os::hold_while_alive(alive.get()?);
        process.replace(ANNOUNCEMENT, &serde_json::to_vec(announcement)?)?;
        Ok((process, alive))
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

impl ProcessFolder {
    /// The announcement, once it is whole.
    pub fn announcement(&self) -> Option<Announcement> {
        serde_json::from_slice(&fs::read(self.0.join(ANNOUNCEMENT)).ok()?).ok()
    }

    /// What its checkpoints add up to.
    pub fn summary(&self, header: &Header) -> Summary {
        let lines = fs::read(self.0.join(CHECKPOINTS)).unwrap_or_default();
        let (mut wall_ns, mut total) = (0, Tally::default());
        for (until, mut news) in serde_json::Deserializer::from_slice(&lines)
            .into_iter::<(u64, Tally)>()
            .map_while(Result::ok)
        {
            news.move_into(&mut total);
            wall_ns = until;
        }
        total.summary(header, wall_ns)
    }

    /// Whether the process wrote its own summary.
    pub fn is_finished(&self) -> bool {
        self.0.join(FINISHED).exists()
    }

    /// Whether the process still runs the program that announced. Ask from another process.
    pub fn is_alive(&self) -> bool {
        File::open(self.0.join(ALIVE)).is_ok_and(|file| os::is_held(&file))
    }

    /// Adds a line, or puts it in the place of all earlier ones, and returns its length.
    pub(crate) fn checkpoint(
        &self,
        wall_ns: u64,
        tally: &Tally,
        is_total: bool,
    ) -> io::Result<usize> {
        let line = [serde_json::to_vec(&(wall_ns, tally))?, b"\n".into()].concat();
        if is_total {
            self.replace(CHECKPOINTS, &line)?;
        } else {
            HeldFile::new(
                File::options()
                    .append(true)
                    .open(self.0.join(CHECKPOINTS))?,
            )?
            .write_all(&line)?;
        }
        Ok(line.len())
    }

    pub(crate) fn mark_finished(&self) -> io::Result<()> {
        File::create(self.0.join(FINISHED)).map(drop)
    }

    fn replace(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let draft = self.0.join("draft");
        HeldFile::new(File::create(&draft)?)?.write_all(bytes)?;
        fs::rename(draft, self.0.join(name))
    }
}
