//! Plays recordings back to a capture tool of our own.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use os::say;
use outputs::ClaimedFile;
use playback::{VIEWERS, ViewerError};
use record::Process;
use record::text::escape_path;
use settings::FilePattern;

use super::sending::Playlist;
use crate::capture::{Capture, find_tool};
use crate::cli::VIEWER;

const TIME_TO_CONNECT: Duration = Duration::from_secs(60);
/// For a tool that has left early to end, and tell why.
const TIME_TO_FAIL: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

pub struct Saver {
    tool: PathBuf,
    pattern: FilePattern,
}

impl Saver {
    pub fn new(pattern: &FilePattern) -> Result<Self> {
        let path = pattern.expand(&Process::default());
        // The capture tool deletes its output before it writes it.
        ensure!(
            !os::is_stream(&path),
            "cannot write the capture to {}: it must be a regular file",
            escape_path(&path)
        );
        // That of the live view comes first, since its files open in the viewer that the user has.
        let of_other_version = |error| {
            VIEWERS
                .iter()
                .find_map(|version| find_tool(version).ok())
                .ok_or(error)
        };
        Ok(Self {
            tool: find_tool(VIEWER).or_else(of_other_version)?,
            pattern: pattern.clone(),
        })
    }

    pub fn save(&self, playlist: &Playlist<'_>, folder: &Path) -> Result<()> {
        let (first, what) = match playlist.processes()[..] {
            [only] => (only.clone(), only.to_string()),
            ref all => (
                all.first().copied().cloned().unwrap_or_default(),
                format!("{} processes", all.len()),
            ),
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let file = ClaimedFile::claim(
            &self.pattern,
            &Process {
                rank: None,
                ..first
            },
            Some(folder),
        )?;
        let mut capture = Capture::start(
            Command::new(&self.tool),
            listener.local_addr()?,
            file,
            folder,
        )?;
        let saved = feed(&mut capture, &listener, playlist);
        if saved.is_err() {
            let _ = capture.tool.kill();
            let _ = capture.tool.wait();
            capture.discard();
        }
        saved.map(|()| say(capture.keep(&what)))
    }
}

fn feed(capture: &mut Capture, listener: &TcpListener, playlist: &Playlist<'_>) -> Result<()> {
    let sent = accept(capture, listener).and_then(|socket| playlist.send(socket));
    let cause = sent.as_ref().err().and_then(anyhow::Error::downcast_ref);
    if let Some(ViewerError::OtherProtocol(_)) = cause {
        return sent.context("the capture tool is of another version");
    }
    if sent.is_ok() || ends_soon(capture)? {
        let status = capture.tool.wait()?;
        capture.check(status)?;
    }
    if let Some(failure) = capture.failure() {
        bail!("the capture tool refused the trace. {failure}");
    }
    sent
}

fn ends_soon(capture: &mut Capture) -> Result<bool> {
    let began = Instant::now();
    while capture.tool.try_wait()?.is_none() && began.elapsed() < TIME_TO_FAIL {
        std::thread::sleep(POLL_INTERVAL);
    }
    Ok(capture.tool.try_wait()?.is_some())
}

fn accept(capture: &mut Capture, listener: &TcpListener) -> Result<TcpStream> {
    listener.set_nonblocking(true)?;
    let began = Instant::now();
    while capture.tool.try_wait()?.is_none() && began.elapsed() < TIME_TO_CONNECT {
        match listener.accept() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                std::thread::sleep(POLL_INTERVAL)
            }
            accepted => return Ok(accepted.context("cannot accept the capture tool")?.0),
        }
    }
    bail!("the capture tool did not connect")
}
