//! `tracy-opencl`: runs a program under the loader layer, reports on and compares stored runs, and checks a machine.

#![deny(unsafe_code)]
#![cfg_attr(
    not(any(target_os = "linux", windows)),
    allow(dead_code, unused_imports, reason = "there is no layer")
)]

mod capture;
mod cli;
mod compare;
mod folder;
mod install;
mod print;
mod progress;
mod report;
mod stored;
mod summaries;
mod tracy;

cfg_if::cfg_if! {
    if #[cfg(any(target_os = "linux", windows))] {
        mod cache;
        mod doctor;
        mod event_cost;
        mod inspecting;
        mod loader;
        mod reader;
        mod replaying;
        mod run;
        mod subprocess;
        mod tracing;
        mod tuning;
        use tracing::trace;
    } else {
        fn trace(_: Action) -> (anyhow::Result<ExitCode>, u8) {
            let reason = "this command needs Linux or Windows; `report` and `compare` read here what was stored there";
            (Err(anyhow::anyhow!(reason)), 125)
        }
    }
}

use std::process::ExitCode;

use clap::Parser;
use os::say;

use cli::{Action, Cli};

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
