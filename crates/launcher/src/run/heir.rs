//! A second process that stands by, to leave things in order if the launcher is killed.

use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, ExitCode, Stdio};

use anyhow::Result;
use outputs::run_folder::RunFolder;

use super::{Processes, notice_new, outcome, wait_for_stragglers};

/// It acts when its stdin closes, however the launcher ends.
pub struct Heir(Option<Child>);

impl Heir {
    pub fn start(folder: &Path) -> Self {
        let start = |launcher| {
            let mut command = Command::new(launcher);
            os::launch::set_apart(&mut command);
            command
                .arg("tidy")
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

impl Drop for Heir {
    fn drop(&mut self) {
        if let Some(heir) = &mut self.0 {
            let _ = heir.kill().and_then(|()| heir.wait());
        }
    }
}

/// What the heir runs.
pub fn tidy(folder: &Path) -> Result<ExitCode> {
    std::io::stdin().read_to_end(&mut Vec::new())?;
    let mut processes = Processes::new();
    notice_new(&RunFolder(folder.into()), &mut processes, |_, _| {});
    wait_for_stragglers(&processes);
    for (folder, announcement) in processes
        .iter()
        .filter(|(folder, _)| !folder.is_alive() && !folder.is_finished())
    {
        outcome::store_checkpoint(folder, announcement);
    }
    if folder
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"tracy-opencl-"))
    {
        std::fs::remove_dir_all(folder)?;
    }
    Ok(ExitCode::SUCCESS)
}
