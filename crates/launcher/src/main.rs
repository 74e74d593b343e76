//! `tracy-opencl`: runs a program under the loader layer, merges summaries, and checks a machine.

mod cli;
mod doctor;
mod install;
mod loader;
mod report;
mod run;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use tracy_opencl_outputs::say;

use cli::{Action, Cli};

fn main() -> ExitCode {
    let (result, failure) = match Cli::parse().action {
        Action::Run(options) => (run::run(*options), run::LAUNCHER_FAILED),
        Action::Report { files } => (report::report(&files), 1),
        Action::Doctor => (doctor::doctor(), 1),
        Action::Probe => (doctor::probe(), 1),
    };
    result.unwrap_or_else(|error| {
        say(format_args!("{error:#}"));
        failure.into()
    })
}

/// Prints on stdout. A reader that has left, such as `head`, is no error.
fn print(text: impl std::fmt::Display) -> Result<()> {
    match io::stdout().write_all(text.to_string().as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to stdout"),
    }
}
