//! The parent's side: it starts the child, watches the clock, and starts another after a crash.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use record::text::escape;
use serde::Serialize;
use tempfile::TempDir;

use crate::messages::{Answer, MARK, Opening, Step};
use crate::trial::{Device, Failure, Outcome, Trial};

/// Starting a driver and loading gigabytes.
const TIME_TO_LOAD: Duration = Duration::from_secs(120);
const MAX_LINE: u64 = 16 << 20;
const MAX_PRINTED: usize = 64 << 10;

/// One saved launch on one device.
pub struct Session {
    command: Command,
    opening: Opening,
    child: Option<Running>,
    device: Device,
    printed: String,
    _scratch: TempDir,
}

struct Running {
    process: Child,
    /// Of its stdout and its stderr.
    lines: Receiver<String>,
}

impl Session {
    /// `command` must start a process that calls `serve`. `device` is a device's number or a part of its name.
    /// Without it, the launch's own device is taken, or else the first GPU or the first device.
    pub fn open(command: Command, folder: &Path, device: Option<&str>) -> Result<Self, Failure> {
        let scratch = TempDir::with_prefix("tracy-opencl-").map_err(cannot_start)?;
        let mut session = Self {
            command,
            opening: Opening {
                folder: folder.into(),
                device: device.map(String::from),
                scratch: scratch.path().into(),
            },
            child: None,
            device: Device::default(),
            printed: String::new(),
            _scratch: scratch,
        };
        session.start().map(|()| session)
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The start of what the kernel and the driver printed in the last trial, up to the end of its first launch.
    pub fn printed(&self) -> &str {
        &self.printed
    }

    /// Builds are kept, so a trial that changes only the local size or has run before needs none.
    pub fn run(&mut self, trial: &Trial) -> Result<Outcome, Failure> {
        if self.child.is_none() {
            self.start()?;
        }
        match self.ask(trial, trial.limit)? {
            Answer::Done(outcome) => Ok(outcome),
            _ => Err(Failure::Crashed("the replay gave no outcome".into())),
        }
    }

    fn start(&mut self) -> Result<(), Failure> {
        let (output, input) = io::pipe().map_err(cannot_start)?;
        let command = self.command.stdin(Stdio::piped());
        command.stdout(input.try_clone().map_err(cannot_start)?);
        let process = command.stderr(input).spawn();
        // The pipe ends only once the command has let go of it too.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let (process, (sender, lines)) = (process.map_err(cannot_start)?, sync_channel(64));
        std::thread::spawn(move || pass_lines(output, &sender));
        self.child = Some(Running { process, lines });
        let answer = self.ask(&self.opening.clone(), TIME_TO_LOAD);
        if let Answer::Opened(device) = answer.inspect_err(|_| self.child = None)? {
            self.device = device;
        }
        Ok(())
    }

    fn ask(&mut self, question: &impl Serialize, limit: Duration) -> Result<Answer, Failure> {
        let mut child = self.child.take().ok_or_else(|| cannot_start("no child"))?;
        let question = serde_json::to_string(question).map_err(cannot_start)?;
        // If this fails the child has died, which its silence shows.
        let _ = (child.process.stdin.as_mut()).map(|stdin| writeln!(stdin, "{question}"));
        let (mut step, mut began, mut launches) = (Step::Loading, Instant::now(), 0);
        let mut last_words = String::new();
        self.printed.clear();
        loop {
            let left = limit.checked_sub(began.elapsed());
            let left = left.ok_or(RecvTimeoutError::Timeout);
            let line = match left.and_then(|left| child.lines.recv_timeout(left)) {
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) => {
                    let text = format!("{step} did not end within {limit:?}");
                    return Err(Failure::TimedOut(text));
                }
                Err(_) => return Err(child.crash(step, &last_words)),
            };
            let (printed, answer) = line.split_once(MARK).unwrap_or((&line, ""));
            if !printed.trim().is_empty() {
                last_words = printed.trim().into();
            }
            if launches < 2 && self.printed.len() < MAX_PRINTED {
                self.printed += printed;
            }
            match serde_json::from_str(answer) {
                Ok(Answer::Began(next)) => {
                    (step, began) = (next, Instant::now());
                    launches += u32::from(step == Step::Running);
                }
                Ok(Answer::Refused(cause)) if step == Step::Failed => {
                    return Err(Failure::Crashed(cause));
                }
                Ok(Answer::Refused(cause)) => {
                    self.child = Some(child);
                    return Err(Failure::Refused(cause));
                }
                Ok(answer) => {
                    self.child = Some(child);
                    return Ok(answer);
                }
                Err(_) => {}
            }
        }
    }
}

impl Running {
    fn crash(mut self, step: Step, last_words: &str) -> Failure {
        let status = self.process.wait();
        let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
        let colon = if last_words.is_empty() { "" } else { ": " };
        Failure::Crashed(format!(
            "{step} crashed ({status}){colon}{}",
            escape(last_words)
        ))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn pass_lines(output: impl Read, sender: &SyncSender<String>) {
    let (mut output, mut line) = (BufReader::new(output), Vec::new());
    while let Ok(1..) = output.by_ref().take(MAX_LINE).read_until(b'\n', &mut line)
        && sender.send(String::from_utf8_lossy(&line).into()).is_ok()
    {
        line.clear();
    }
}

fn cannot_start(cause: impl std::fmt::Display) -> Failure {
    Failure::Refused(format!("cannot start the replay: {cause}"))
}
