//! Tracy's real capture server.

use std::{
    io::{ErrorKind, Read},
    net::{Ipv4Addr, TcpListener, TcpStream},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::{
    Tracy,
    process::Process,
    wait::Deadline,
    wire::{self, GREETING_SIZE},
    workspace_root,
};

/// The script's exit code for a version that has no server.
const NO_SERVER: i32 = 3;

/// The capture server of that version, from `scripts/tracy-server.sh`, which may install it.
///
/// There is always one for 0.15. Older versions have one only if the user has put it on `PATH`.
pub fn find_server(tracy: Tracy) -> Result<Option<PathBuf>> {
    let script = workspace_root().join("scripts/tracy-server.sh");
    let output = Command::new(&script)
        .arg(tracy.to_string())
        .output()
        .with_context(|| format!("cannot run {}", script.display()))?;
    if output.status.code() == Some(NO_SERVER) {
        return Ok(None);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{} failed:\n{said}",
        script.display()
    );
    eprint!("{said}");
    Ok(Some(String::from_utf8(output.stdout)?.trim_end().into()))
}

pub struct Server {
    process: Process,
    capture: PathBuf,
    _scratch: TempDir,
}

impl Server {
    /// Starts a server, and returns it with the connection on which it now expects a welcome.
    pub fn start(
        binary: &Path,
        tracy: Tracy,
        capture: Option<&Path>,
        deadline: Deadline,
    ) -> Result<(Self, TcpStream)> {
        let scratch = tempfile::tempdir()?;
        let capture = capture.map_or_else(|| scratch.path().join("capture.tracy"), Path::to_owned);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port().to_string();
        let mut process = Process::spawn(
            Command::new(binary)
                .args(["-a", "127.0.0.1", "-p", &port, "-f", "-o"])
                .arg(&capture),
        )?;
        let mut link = deadline.wait_for("the server to connect", || match listener.accept() {
            Ok((link, _)) => Ok(Some(link)),
            Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error.into()),
            Err(_) if process.child.try_wait()?.is_none() => Ok(None),
            Err(_) => {
                process.wait(deadline, "the server")?;
                bail!(
                    "the server ended before it connected: {}",
                    process.describe()
                )
            }
        })?;
        let mut greeting = [0; GREETING_SIZE];
        link.set_read_timeout(Some(deadline.remaining()))?;
        link.read_exact(&mut greeting)
            .context("the server sent no greeting")?;
        link.set_read_timeout(None)?;
        link.set_nodelay(true)?;
        ensure!(
            greeting[..] == wire::greeting(tracy.protocol()),
            "{} is not a server for Tracy {tracy}",
            binary.display()
        );
        Ok((
            Self {
                process,
                capture,
                _scratch: scratch,
            },
            link,
        ))
    }

    /// Requires the server to end well and to have saved its capture.
    pub fn finish(mut self, deadline: Deadline) -> Result<()> {
        let status = self
            .process
            .wait(deadline, "the server to save its capture")?;
        // The server exits with 0 even after it has refused a stream.
        let refused = self
            .process
            .stdout
            .text()
            .contains("Instrumentation failure");
        ensure!(
            status.success() && !refused,
            "the server failed: {}",
            self.process.describe()
        );
        let saved = self.capture.metadata().is_ok_and(|file| file.len() > 0);
        ensure!(
            saved,
            "the server saved no capture: {}",
            self.process.describe()
        );
        Ok(())
    }
}
