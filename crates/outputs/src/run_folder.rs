//! The private folder through which the readers of traced processes report to their launcher.
//!
//! Each has a subfolder of its own, so a process id can come twice, before and after `exec`.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use analysis::Summary;
use record::Header;
use serde::{Deserialize, Serialize};

const PROCESS_PREFIX: &str = "process-";
const ANNOUNCEMENT: &str = "announcement";
/// The reader holds it while it lives.
const READER: &str = "reader";
/// The process has ended, though its reader may still be at work.
const ENDED: &str = "ended";
const SUMMARY: &str = "summary";
/// Whoever makes it prints the summary.
const PRINTED: &str = "printed";
/// Tells the launcher's stderr from others, for as long as it will print summaries.
const LAUNCHER_STDERR: &str = "stderr";

/// An existing run folder. The launcher makes and removes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunFolder(pub PathBuf);

/// What a reader says of its process as it starts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Announcement {
    pub header: Header,
    /// The port on which its Tracy client listens, if it does.
    pub port: Option<u16>,
}

/// One announcement's subfolder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProcessFolder(PathBuf);

impl RunFolder {
    /// The processes so far, in no order. One may be listed before its announcement can be read.
    pub fn processes(&self) -> Vec<ProcessFolder> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let is_process = |name: &OsStr| name.to_string_lossy().starts_with(PROCESS_PREFIX);
        let folders = entries.filter(|its| is_process(&its.file_name()));
        folders.map(|its| ProcessFolder(its.path())).collect()
    }

    /// The caller will print the summaries of processes that have another stderr.
    pub fn offer_to_print(&self) {
        os::stderr_identity().map(|own| fs::write(self.0.join(LAUNCHER_STDERR), own));
    }

    /// From now on each reader prints its own.
    pub fn stop_offering(&self) {
        let _ = fs::remove_file(self.0.join(LAUNCHER_STDERR));
    }

    /// The reader counts as alive while it keeps the returned file open.
    pub fn announce(&self, announcement: &Announcement) -> io::Result<(ProcessFolder, File)> {
        let (pid, mut number) = (announcement.header.process.pid, 1_u64);
        let process = loop {
            let folder = self.0.join(format!("{PROCESS_PREFIX}{pid}-{number}"));
            match fs::create_dir(&folder) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                result => break result.map(|()| ProcessFolder(folder))?,
            }
        };
        let alive = File::create(process.0.join(READER))?;
        os::hold_while_alive(&alive);
        process.replace(ANNOUNCEMENT, &serde_json::to_vec(announcement)?)?;
        Ok((process, alive))
    }
}

impl ProcessFolder {
    /// The announcement, once it is whole.
    pub fn announcement(&self) -> Option<Announcement> {
        serde_json::from_slice(&fs::read(self.0.join(ANNOUNCEMENT)).ok()?).ok()
    }

    /// The summary, once the reader has finished.
    pub fn summary(&self) -> Option<Summary> {
        Summary::from_json(&fs::read_to_string(self.0.join(SUMMARY)).ok()?).ok()
    }

    /// Whether its reader is still at work. Ask from another process.
    pub fn is_being_read(&self) -> bool {
        !self.0.join(SUMMARY).exists()
            && File::open(self.0.join(READER)).is_ok_and(|file| os::is_held(&file))
    }

    /// Whether the process still runs the program that was announced.
    pub fn is_running(&self) -> bool {
        self.is_being_read() && !self.0.join(ENDED).exists()
    }

    pub fn note_end(&self) {
        let _ = File::create(self.0.join(ENDED));
    }

    /// Stores the summary, and has it printed once: by `print`, or by the launcher if the reader's stderr leads elsewhere.
    pub fn finish(&self, summary: &[u8], print: impl Fn()) {
        let is_left_to_launcher = || {
            let launcher_stderr = fs::read_to_string(self.0.with_file_name(LAUNCHER_STDERR));
            launcher_stderr.is_ok_and(|its| Some(its) != os::stderr_identity())
        };
        // Before the summary is there, since the launcher may end as soon as it is.
        let has_printed = !is_left_to_launcher() && self.take_on_printing();
        has_printed.then(&print);
        let is_stored = self.replace(SUMMARY, summary).is_ok();
        if !(has_printed || (is_stored && is_left_to_launcher())) && self.take_on_printing() {
            print();
        }
    }

    /// False if another has taken that on.
    pub fn take_on_printing(&self) -> bool {
        !File::create_new(self.0.join(PRINTED))
            .is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists)
    }

    fn replace(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let draft = self.0.join("draft");
        os::write_file(&File::create(&draft)?, bytes)?;
        fs::rename(draft, self.0.join(name))
    }
}
