//! The commands that need the layer or a driver.

use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::cli::Action;
use crate::{doctor, event_cost, inspecting, reader, replaying, run, tuning};

os::on_load!(os::launch::note_what_is_inherited);

/// Returns the exit code for an error too.
pub fn trace(action: Action) -> (Result<ExitCode>, u8) {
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
        Action::WriteShim { folder } => {
            let written = os::shim::write(&folder).context("cannot write the shim");
            (written.map(|()| ExitCode::SUCCESS), 1)
        }
        Action::Probe => (doctor::probe(), 1),
        _ => (doctor::doctor(), 1),
    }
}
