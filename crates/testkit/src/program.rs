//! The program under test.

use std::{
    borrow::BorrowMut,
    io::Write,
    process::{Command, ExitStatus},
};

use anyhow::{Context, Result, ensure};

use crate::{Options, Port, Run, Viewer, process::Process, wait::Deadline};

/// A running program. Dropping it kills it.
pub struct Program {
    process: Process,
    options: Options,
    port: u16,
    deadline: Deadline,
    _reserved: Port,
}

/// How a program ended.
#[derive(Clone, Debug)]
pub struct Exit {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Options {
    /// Starts a program with no viewer yet, and pipes on its stdin, stdout and stderr.
    ///
    /// It gets a free `TRACY_PORT`, and `TRACY_ONLY_LOCALHOST`, `TRACY_ONLY_IPV4` and
    /// `TRACY_NO_EXIT` set to 1, except where `command` sets or removes them. A program that is to
    /// end with no viewer connected needs `.env("TRACY_NO_EXIT", "0")`.
    pub fn start(&self, mut command: impl BorrowMut<Command>) -> Result<Program> {
        let command = command.borrow_mut();
        // The server may have to be installed, which must not count against the time limit.
        let options = match self.server_binary()? {
            Some(binary) => self.clone().server(binary),
            None => self.clone().standalone(),
        };
        let reserved = Port::reserve()?;
        let port = self.port.unwrap_or(reserved.number());
        for name in ["TRACY_ONLY_LOCALHOST", "TRACY_ONLY_IPV4", "TRACY_NO_EXIT"] {
            if command.get_envs().all(|(set, _)| set != name) {
                command.env(name, "1");
            }
        }
        if self.port.is_none() {
            command.env("TRACY_PORT", port.to_string());
        }
        Ok(Program {
            process: Process::spawn(command)?,
            options,
            port,
            deadline: Deadline::after(self.time_limit),
            _reserved: reserved,
        })
    }
}

impl Program {
    /// [`Options::start`] with the default options.
    pub fn start(command: impl BorrowMut<Command>) -> Result<Self> {
        Options::new().start(command)
    }

    pub fn pid(&self) -> u32 {
        self.process.child.id()
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Connects a viewer, waiting until the program's client listens.
    pub fn connect(&mut self) -> Result<Viewer> {
        let viewer = Viewer::connect(self.port, &self.options, self.deadline, || {
            ensure!(
                self.process.child.try_wait()?.is_none(),
                "it ended before a client listened"
            );
            Ok(())
        });
        self.explain(viewer)
    }

    /// Writes a line to its stdin.
    pub fn send_line(&mut self, line: &str) -> Result<()> {
        let stdin = self
            .process
            .child
            .stdin
            .as_mut()
            .context("stdin is closed")?;
        let sent = writeln!(stdin, "{line}").context("cannot write to stdin");
        self.explain(sent)
    }

    pub fn close_stdin(&mut self) {
        self.process.child.stdin = None;
    }

    /// Its stdout so far.
    pub fn stdout(&self) -> String {
        self.process.stdout.text()
    }

    /// Its stderr so far.
    pub fn stderr(&self) -> String {
        self.process.stderr.text()
    }

    /// Waits until its stdout, from the start, contains `text`.
    pub fn wait_for_stdout(&mut self, text: &str) -> Result<()> {
        let seen = self.deadline.wait_for(&format!("{text:?} on stdout"), || {
            let closed = self.process.stdout.is_closed();
            let seen = self.stdout().contains(text);
            ensure!(seen || !closed, "stdout closed without {text:?}");
            Ok(seen.then_some(()))
        });
        self.explain(seen)
    }

    /// Ends it with SIGKILL.
    pub fn kill(&mut self) -> Result<()> {
        Ok(self.process.child.kill()?)
    }

    /// Closes its stdin and waits for it to end, well or not.
    pub fn wait(mut self) -> Result<Exit> {
        self.close_stdin();
        let status = self.process.wait(self.deadline, "the program to end");
        Ok(Exit {
            status: self.explain(status)?,
            stdout: self.stdout(),
            stderr: self.stderr(),
        })
    }

    /// Closes its stdin and waits for it and `viewer` to end. See [`Run::check`].
    pub fn finish(mut self, viewer: Viewer) -> Result<Run> {
        self.close_stdin();
        let trace = self.explain(viewer.finish())?;
        let Exit {
            status,
            stdout,
            stderr,
        } = self.wait()?;
        Ok(Run {
            trace,
            status,
            stdout,
            stderr,
        })
    }

    fn explain<T>(&mut self, result: Result<T>) -> Result<T> {
        result
            .map_err(|error| anyhow::anyhow!("{error:#}\nthe program: {}", self.process.describe()))
    }
}
