//! A whole run, watched by one viewer.

use std::{
    borrow::BorrowMut,
    process::{Command, ExitStatus},
};

use anyhow::{Result, anyhow, ensure};

use crate::{Options, Trace};

/// A program that has ended, and what its viewer saw.
#[derive(Clone, Debug)]
pub struct Run {
    pub trace: Trace,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Fails unless the program succeeded, kept every rule and finished every device zone.
    pub fn check(&self) -> Result<()> {
        let Self {
            status,
            stdout,
            stderr,
            trace,
        } = self;
        let checks = || {
            ensure!(status.success(), "the program failed: {status}");
            trace.check_complete()
        };
        checks().map_err(|error| {
            anyhow!("{error}\n--- stdout\n{stdout:.4000}\n--- stderr\n{stderr:.4000}")
        })
    }
}

impl Options {
    /// Runs a program to its end under one viewer, and leaves [`Run::check`] to the caller.
    pub fn run(&self, command: impl BorrowMut<Command>) -> Result<Run> {
        let mut program = self.start(command)?;
        let viewer = program.connect()?;
        program.finish(viewer)
    }

    /// [`capture`] with these options.
    #[track_caller]
    pub fn capture(&self, command: impl BorrowMut<Command>) -> Run {
        match self.run(command).and_then(|run| run.check().map(|()| run)) {
            Ok(run) => run,
            Err(error) => panic!("{error:#}"),
        }
    }
}

/// Runs a program to its end against the real Tracy 0.15 server.
///
/// # Panics
///
/// Unless the server saves a capture and [`Run::check`] passes.
#[track_caller]
pub fn capture(command: impl BorrowMut<Command>) -> Run {
    Options::new().capture(command)
}
