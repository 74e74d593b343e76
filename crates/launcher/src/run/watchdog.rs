//! A second process that stands by, to remove the run's folder if the launcher is killed.

use std::io::Read;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::Result;
use os::launch::{Bystander, set_apart};

pub fn start(folder: &Path) -> Option<Bystander> {
    let mut command = Command::new(crate::install::launcher().ok()?);
    set_apart(&mut command);
    Bystander::start(command.arg("watchdog").arg(folder))
}

/// What the watchdog runs. A reader that finds the folder gone does without it.
pub fn watch_over(folder: &Path) -> Result<ExitCode> {
    std::io::stdin().read_to_end(&mut Vec::new())?;
    let name = folder.file_name().unwrap_or_default();
    let is_ours = name.as_encoded_bytes().starts_with(b"tracy-opencl-");
    // A reader may add its summary meanwhile.
    if is_ours && std::fs::remove_dir_all(folder).is_err() {
        std::fs::remove_dir_all(folder)?;
    }
    Ok(ExitCode::SUCCESS)
}
