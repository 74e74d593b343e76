//! A second process that stands by, to remove the run's folder if the launcher is killed.

use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, ExitCode, Stdio};

use anyhow::Result;

/// It acts when its stdin closes, however the launcher ends.
pub struct Watchdog(Option<Child>);

impl Watchdog {
    pub fn start(folder: &Path) -> Self {
        let start = |launcher| {
            let mut command = Command::new(launcher);
            os::launch::set_apart(&mut command);
            command
                .arg("watchdog")
                .arg(folder)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .ok()
        };
        Self(crate::install::launcher().ok().and_then(start))
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Some(watchdog) = &mut self.0 {
            let _ = watchdog.kill().and_then(|()| watchdog.wait());
        }
    }
}

/// What the watchdog runs. A reader that finds the folder gone does without it.
pub fn watch_over(folder: &Path) -> Result<ExitCode> {
    std::io::stdin().read_to_end(&mut Vec::new())?;
    let is_ours = folder
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"tracy-opencl-"));
    // A reader may add its summary meanwhile.
    if is_ours && std::fs::remove_dir_all(folder).is_err() {
        std::fs::remove_dir_all(folder)?;
    }
    Ok(ExitCode::SUCCESS)
}
