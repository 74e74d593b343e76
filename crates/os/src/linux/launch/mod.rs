//! Starting another program, and watching it.

mod group;
mod inherited;
pub mod libraries;
mod own_group;
mod program;
mod signals;

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, ExitStatus};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::{AccessFlags, Pid, access};

pub use crate::stop::{Bystander, Stop};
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
pub fn stop(tool: &Child, how: Stop) {
    let signal = match how {
        Stop::Interrupt => Signal::SIGINT,
        Stop::Terminate => Signal::SIGTERM,
        Stop::Kill => Signal::SIGKILL,
    };
    let _ = killpg(Pid::from_raw(tool.id() as i32), signal);
}

pub fn find_program(name: &OsStr) -> Option<PathBuf> {
    which::which(name).ok()
}

pub fn command_for(name: &OsStr) -> Command {
    Command::new(name)
}

/// `arguments` must be the last of our own.
pub fn add_last_arguments(command: &mut Command, arguments: &[OsString]) {
    command.args(arguments);
}

/// As it is typed into a shell.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into()
}

/// Finds out without opening it, which would end a pipe's reader.
pub fn may_write(path: &Path) -> io::Result<()> {
    Ok(access(path, AccessFlags::W_OK)?)
}
