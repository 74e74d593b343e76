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
const SUMMARY: &str = "summary";
/// Whoever makes it prints the summary.
const PRINTED: &str = "printed";
/// Tells the launcher's stderr from others, for as long as it will print summaries.
const LAUNCHER_STDERR: &str = "stderr";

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

    /// The caller will print the summaries of processes that have another stderr.
    pub fn offer_to_print(&self) {
        os::stderr_identity().map(|own| fs::write(self.0.join(LAUNCHER_STDERR), own));
    }

    /// From now on each process prints its own.
    pub fn stop_offering(&self) {
        let _ = fs::remove_file(self.0.join(LAUNCHER_STDERR));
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

    /// Its last word, or else what its checkpoints add up to.
    pub fn summary(&self, header: &Header) -> Summary {
        let last = fs::read_to_string(self.0.join(SUMMARY)).ok();
        last.and_then(|json| Summary::from_json(&json).ok())
            .unwrap_or_else(|| self.added_up(header))
    }

    fn added_up(&self, header: &Header) -> Summary {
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

    /// Returns whether the launcher will print it, since this process's stderr leads elsewhere.
    pub(crate) fn finish(&self, summary: &[u8]) -> bool {
        let is_stored = self.replace(SUMMARY, summary).is_ok();
        let is_marked = File::create(self.0.join(FINISHED)).is_ok();
        let launcher_stderr = fs::read_to_string(self.0.with_file_name(LAUNCHER_STDERR));
        is_stored
            && is_marked
            && launcher_stderr.is_ok_and(|its| Some(its) != os::stderr_identity())
    }

    /// False if another has taken that on.
    pub fn take_on_printing(&self) -> bool {
        !File::create_new(self.0.join(PRINTED))
            .is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists)
    }

    fn replace(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let draft = self.0.join("draft");
        HeldFile::new(File::create(&draft)?)?.write_all(bytes)?;
        fs::rename(draft, self.0.join(name))
    }
}
