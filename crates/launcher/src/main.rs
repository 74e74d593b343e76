//! `tracy-opencl`: runs a program under the loader layer, reports on and compares stored runs, and checks a machine.

#![deny(unsafe_code)]

#[cfg(target_os = "linux")]
mod cache;
#[cfg(target_os = "linux")]
mod capture;
mod cli;
mod compare;
#[cfg(target_os = "linux")]
mod doctor;
#[cfg(target_os = "linux")]
mod event_cost;
mod folder;
#[cfg(target_os = "linux")]
mod inspecting;
#[cfg(target_os = "linux")]
mod install;
#[cfg(target_os = "linux")]
mod loader;
mod print;
mod progress;
#[cfg(target_os = "linux")]
mod reader;
#[cfg(target_os = "linux")]
mod replaying;
mod report;
#[cfg(target_os = "linux")]
mod run;
mod stored;
#[cfg(target_os = "linux")]
mod subprocess;
mod summaries;
mod tracy;
#[cfg(target_os = "linux")]
mod tuning;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use os::say;

use cli::{Action, Cli};

#[cfg(target_os = "linux")]
os::on_load!(os::launch::note_what_is_inherited);

fn main() -> ExitCode {
    let (result, failure) = match Cli::parse().action {
        Action::Report(options) => (report::report(&options), 1),
        Action::Compare(options) => (compare::compare(&options), compare::FAILED),
        action => trace(action),
    };
    result.unwrap_or_else(|error| {
        say!("{error:#}");
        failure.into()
    })
}

/// What needs the layer. Returns the exit code for an error too.
#[cfg(target_os = "linux")]
fn trace(action: Action) -> (Result<ExitCode>, u8) {
    match action {
        Action::Run(options) => (run::run(*options), run::LAUNCHER_FAILED),
        Action::Tune(options) => (tuning::tune(&options), tuning::FAILED),
        Action::Replay(options) => (replaying::replay(&options), replaying::FAILED),
        Action::Inspect(options) => (inspecting::inspect(&options), inspecting::FAILED),
        Action::ReplayChild => replay::serve(),
        Action::Watchdog { folder } => (run::watch_over(&folder), 1),
        Action::Read { channel } => (reader::read(channel), 1),
        Action::EventCost {
            platform,
            device,
            uuid,
        } => (event_cost::print_measured(&platform, &device, &uuid), 1),
        Action::Probe => (doctor::probe(), 1),
        _ => (doctor::doctor(), 1),
    }
}

#[cfg(not(target_os = "linux"))]
fn trace(_: Action) -> (Result<ExitCode>, u8) {
    let reason = "`run`, `tune`, `replay`, `inspect` and `doctor` need Linux; `report` and `compare` read here what was stored there";
    (Err(anyhow::anyhow!(reason)), 125)
}
