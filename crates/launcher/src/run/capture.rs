//! One capture tool for each traced process.

use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use os::launch::{self, Signals, Stop};
use os::say;
use outputs::ClaimedFile;
use outputs::run_folder::{Announcement, ProcessFolder, RunFolder};
use record::Process;
use record::text::escape_path;
use settings::FilePattern;

use super::POLL_INTERVAL;
use crate::capture::Capture;

/// A tool that has not begun to save this long after the run never connected, and would try for ever.
const TIME_TO_DISCONNECT: Duration = Duration::from_secs(10);
const TIME_TO_SAVE: Duration = Duration::from_secs(600);

pub struct Captures {
    tool: PathBuf,
    pattern: FilePattern,
    address: IpAddr,
    run: RunFolder,
    running: Vec<Running>,
    /// Kept for the end of the run, out of the way of the program's output.
    results: Vec<String>,
}

struct Running {
    capture: Capture,
    process: Process,
    folder: ProcessFolder,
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

    fn spawn(&self, folder: &ProcessFolder, announcement: &Announcement) -> Result<Running> {
        let process = &announcement.header.process;
        let port = announcement.port.context("it is not listening")?;
        let file = ClaimedFile::claim(&self.pattern, process, Some(&self.run.0))?;
        let mut tool = Command::new(&self.tool);
        launch::set_apart(&mut tool);
        Ok(Running {
            capture: Capture::start(tool, (self.address, port).into(), file, &self.run.0)?,
            process: process.clone(),
            folder: folder.clone(),
        })
    }

    /// Collects the tools that have ended. A failure is told at once, since its process may be waiting for it.
    pub fn reap(&mut self) {
        self.running.retain_mut(|running| {
            let Ok(Some(status)) = running.capture.tool.try_wait() else {
                return true;
            };
            match running.capture.check(status) {
                Ok(()) => self
                    .results
                    .push(running.capture.keep(&running.process.to_string())),
                Err(cause) => running.fail(&cause.to_string()),
            }
            false
        });
    }

    /// Waits until every tool has saved, within limits.
    pub fn finish(mut self, signals: &mut Signals) {
        self.reap();
        for running in self.running.iter().filter(|its| its.folder.is_running()) {
            let process = &running.process;
            say!("the capture of {process} stops here, with the run");
            launch::stop(&running.capture.tool, Stop::Interrupt);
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

impl Running {
    fn is_worth_waiting_for(&mut self, waited: Duration, is_interrupted: bool) -> bool {
        let capture = &mut self.capture;
        let is_saving = capture.transcript().contains("Saving trace");
        if is_saving && (is_interrupted || waited > TIME_TO_SAVE) {
            let (draft, tool) = (escape_path(&capture.draft), capture.tool.id());
            say!("{draft} is still being saved by process {tool}");
            let _ = fs::remove_file(&capture.file.path);
            false
        } else if !is_saving && waited > TIME_TO_DISCONNECT {
            launch::stop(&capture.tool, Stop::Kill);
            let _ = capture.tool.wait();
            self.fail("the capture tool did not connect before the process ended");
            false
        } else {
            true
        }
    }

    fn fail(&self, cause: &str) {
        self.capture.discard();
        say!("no capture of {}: {cause}", self.process);
    }
}
