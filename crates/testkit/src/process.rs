//! A child whose output is collected, and which never outlives its owner.

use std::{
    io::Read,
    process::{Child, Command, ExitStatus, Stdio},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread::{self, JoinHandle},
    time::Duration,
};

use anyhow::{Context, Result};

use crate::wait::Deadline;

/// How long to wait for the pipes after the exit, since a grandchild may keep them open.
const PIPE_GRACE: Duration = Duration::from_secs(2);

/// Locks a mutex even if a failing test poisoned it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Held while a child is between fork and exec, and so has copies of our sockets.
pub fn spawn_lock() -> MutexGuard<'static, ()> {
    static SPAWNING: Mutex<()> = Mutex::new(());
    lock(&SPAWNING)
}

pub struct Pipe {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Pipe {
    fn collect(mut source: impl Read + Send + 'static) -> Self {
        let bytes = Arc::<Mutex<Vec<u8>>>::default();
        let sink = bytes.clone();
        let reader = thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(size @ 1..) = source.read(&mut buffer) {
                lock(&sink).extend_from_slice(&buffer[..size]);
            }
        });
        Self { bytes, reader }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&lock(&self.bytes)).into()
    }

    pub fn is_closed(&self) -> bool {
        self.reader.is_finished()
    }
}

pub struct Process {
    pub child: Child,
    pub stdout: Pipe,
    pub stderr: Pipe,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let spawned = {
            let _spawning = spawn_lock();
            command.spawn()
        };
        let mut child =
            spawned.with_context(|| format!("cannot start {:?}", command.get_program()))?;
        let stdout = Pipe::collect(child.stdout.take().context("stdout is not piped")?);
        let stderr = Pipe::collect(child.stderr.take().context("stderr is not piped")?);
        Ok(Self {
            child,
            stdout,
            stderr,
        })
    }

    pub fn wait(&mut self, deadline: Deadline, what: &str) -> Result<ExitStatus> {
        let status = deadline.wait_for(what, || Ok(self.child.try_wait()?))?;
        let closed = || Ok((self.stdout.is_closed() && self.stderr.is_closed()).then_some(()));
        Deadline::after(PIPE_GRACE)
            .wait_for("the pipes", closed)
            .ok();
        Ok(status)
    }

    /// Its state and output, for an error message.
    pub fn describe(&mut self) -> String {
        let state = match self.child.try_wait() {
            Ok(Some(status)) => status.to_string(),
            _ => "still running".into(),
        };
        format!(
            "{state}\n--- stdout\n{}\n--- stderr\n{}",
            tail(&self.stdout.text()),
            tail(&self.stderr.text())
        )
    }
}

fn tail(text: &str) -> &str {
    const SHOWN: usize = 4000;
    text.char_indices()
        .rev()
        .nth(SHOWN)
        .map_or(text, |(start, _)| &text[start..])
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
