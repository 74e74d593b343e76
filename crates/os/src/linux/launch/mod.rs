//! Starting another program, and watching it.

mod group;
mod inherited;
pub mod libraries;
mod own_group;
mod program;
mod signals;

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, ExitCode, ExitStatus};

pub use nix::sys::signal::Signal;
use nix::sys::signal::killpg;
use nix::unistd::{AccessFlags, Pid, access};

pub use group::Bystander;
pub use inherited::{note_what_is_inherited, set_apart};
pub use own_group::Group;
pub use signals::Signals;

/// Ends as the program has, by its signal if it had one.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    status.signal().map_or_else(
        || ExitCode::from(status.code().unwrap_or_default() as u8),
        inherited::die_by,
    )
}

/// Signals a tool that was [set apart](set_apart), with what it has started.
pub fn stop(tool: &Child, signal: Signal) {
    let _ = killpg(Pid::from_raw(tool.id() as i32), signal);
}

pub fn private_folder() -> Permissions {
    Permissions::from_mode(0o700)
}

/// Finds out without opening it, which would end a pipe's reader.
pub fn may_write(path: &Path) -> io::Result<()> {
    Ok(access(path, AccessFlags::W_OK)?)
}
