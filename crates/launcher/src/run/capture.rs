//! One capture tool for each traced process.

use std::fs::{self, File};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use os::launch::{self, Signal, Signals};
use os::say;
use outputs::ClaimedFile;
use outputs::run_folder::{Announcement, ProcessFolder, RunFolder};
use record::Process;
use record::text::{escape, escape_path};
use settings::FilePattern;

use super::POLL_INTERVAL;
use super::capture_file::is_cut_short;

/// A tool that has not begun to save this long after the run never connected, and would try for ever.
const TIME_TO_DISCONNECT: Duration = Duration::from_secs(10);
const TIME_TO_SAVE: Duration = Duration::from_secs(600);

pub struct Captures {
    tool: PathBuf,
    pattern: FilePattern,
    address: IpAddr,
    run: RunFolder,
    running: Vec<Capture>,
    /// Kept for the end of the run, out of the way of the program's output.
    results: Vec<String>,
}

struct Capture {
    tool: Child,
    process: Process,
    folder: ProcessFolder,
    file: ClaimedFile,
    /// The tool deletes its output first, which would give up the claim on `file`.
    draft: PathBuf,
    /// What the tool prints.
    transcript: PathBuf,
}

impl Captures {
    pub fn new(tool: PathBuf, pattern: FilePattern, listen: IpAddr, run: &RunFolder) -> Self {
        let address = match listen {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            address => address,
        };
        Self {
            tool,
            pattern,
            address,
            run: run.clone(),
            running: Vec::new(),
            results: Vec::new(),
        }
    }

    pub fn start(&mut self, folder: &ProcessFolder, announcement: &Announcement) {
        let process = &announcement.header.process;
        match self.spawn(folder, announcement) {
            Ok(capture) => self.running.push(capture),
            Err(error) => say!("no capture of {process}: {error:#}"),
        }
    }

    fn spawn(&self, folder: &ProcessFolder, announcement: &Announcement) -> Result<Capture> {
        let process = &announcement.header.process;
        let port = announcement.port.context("it is not listening")?;
        let file = ClaimedFile::claim(&self.pattern, process, Some(&self.run.0))?;
        let (output, transcript): (File, _) =
            tempfile::NamedTempFile::new_in(&self.run.0)?.keep()?;
        let mut draft = file.path.canonicalize()?;
        draft.as_mut_os_string().push(".part");
        let mut command = Command::new(&self.tool);
        command.args(["-f", "-a", &self.address.to_string()]);
        command.args(["-p", &port.to_string(), "-o"]).arg(&draft);
        command.stdin(Stdio::null());
        command.stderr(output.try_clone()?).stdout(output);
        launch::set_apart(&mut command);
        let cannot_start = || format!("cannot start {}", escape_path(&self.tool));
        Ok(Capture {
            tool: command.spawn().with_context(cannot_start)?,
            process: process.clone(),
            folder: folder.clone(),
            file,
            draft,
            transcript,
        })
    }

    /// Collects the tools that have ended. A failure is told at once, since its process may be waiting for it.
    pub fn reap(&mut self) {
        self.running.retain_mut(|capture| {
            let Ok(Some(status)) = capture.tool.try_wait() else {
                return true;
            };
            let is_written = capture.draft.metadata().is_ok_and(|file| file.len() > 0);
            if !status.success() || !is_written || capture.transcript().contains(" failed!") {
                let words = capture.last_words();
                capture.fail(&format!(
                    "the capture tool saved nothing ({status}): {words}"
                ));
            } else if is_cut_short(&capture.draft).unwrap_or(true) {
                capture.fail("its file was cut short; is the disk full?");
            } else {
                let draft = &capture.draft;
                self.results
                    .push(match fs::rename(draft, draft.with_extension("")) {
                        Ok(()) => capture.success(),
                        Err(error) => format!("the capture is in {}: {error}", escape_path(draft)),
                    });
            }
            false
        });
    }

    /// Waits until every tool has saved, within limits.
    pub fn finish(mut self, signals: &mut Signals) {
        self.reap();
        for capture in self.running.iter().filter(|its| its.folder.is_running()) {
            let process = &capture.process;
            say!("the capture of {process} stops here, with the run");
            launch::stop(&capture.tool, Signal::SIGINT);
        }
        let start = Instant::now();
        while !self.running.is_empty() {
            let is_interrupted = signals.is_interrupted(POLL_INTERVAL);
            self.reap();
            self.running
                .retain_mut(|its| its.is_worth_waiting_for(start.elapsed(), is_interrupted));
        }
        self.results.iter().for_each(say);
    }
}

impl Capture {
    fn is_worth_waiting_for(&mut self, waited: Duration, is_interrupted: bool) -> bool {
        let is_saving = self.transcript().contains("Saving trace");
        if is_saving && (is_interrupted || waited > TIME_TO_SAVE) {
            let (draft, tool) = (escape_path(&self.draft), self.tool.id());
            say!("{draft} is still being saved by process {tool}");
            let _ = fs::remove_file(&self.file.path);
            false
        } else if !is_saving && waited > TIME_TO_DISCONNECT {
            launch::stop(&self.tool, Signal::SIGKILL);
            let _ = self.tool.wait();
            self.fail("the capture tool did not connect before the process ended");
            false
        } else {
            true
        }
    }

    fn transcript(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.transcript).unwrap_or_default()).into_owned()
    }

    fn last_words(&self) -> String {
        let transcript = self.transcript();
        let lines: Vec<_> = transcript.lines().filter(|line| !line.is_empty()).collect();
        escape(&lines[lines.len().saturating_sub(3)..].join(" ")).into_owned()
    }

    fn success(&self) -> String {
        let (path, transcript) = (escape_path(&self.file.path), self.transcript());
        let saved = format!("saved the capture of {} to {path}", self.process);
        let is_failure = |line: &&str| line.starts_with("Instrumentation failure");
        match transcript.lines().find(is_failure) {
            Some(failure) => format!("{saved}, but it ends early. {}", escape(failure)),
            None => saved,
        }
    }

    fn fail(&self, cause: &str) {
        let _ = fs::remove_file(&self.draft);
        if self.file.path.metadata().is_ok_and(|file| file.len() == 0) {
            let _ = fs::remove_file(&self.file.path);
        }
        say!("no capture of {}: {cause}", self.process);
    }
}
