//! `tracy-opencl`: runs a program under the loader layer, reports on and compares stored runs, and checks a machine.

#![deny(unsafe_code)]

mod cli;
mod compare;
mod doctor;
mod folder;
mod install;
mod loader;
mod print;
mod progress;
mod report;
mod run;
mod stored;
mod summaries;

use std::process::ExitCode;

use clap::Parser;
use os::say;

use cli::{Action, Cli};

fn main() -> ExitCode {
    let (result, failure) = match Cli::parse().action {
        Action::Run(options) => (run::run(*options), run::LAUNCHER_FAILED),
        Action::Report(options) => (report::report(&options), 1),
        Action::Compare(options) => (compare::compare(&options), compare::FAILED),
        Action::Tidy { folder } => (run::tidy(&folder), 1),
        Action::Doctor => (doctor::doctor(), 1),
        Action::Probe => (doctor::probe(), 1),
    };
    result.unwrap_or_else(|error| {
        say(format_args!("{error:#}"));
        failure.into()
    })
}
