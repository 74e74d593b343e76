//! Starting another program, and watching it.

mod command_line;
mod job;
mod signals;

use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitCode, ExitStatus};

use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

pub use super::libraries;
pub use crate::stop::{Bystander, Stop};
pub use command_line::{add_last_arguments, command_for, find_program, quoted};
pub use job::Group;
pub use signals::Signals;

pub extern "C" fn note_what_is_inherited() {}

/// Ends as the program has. Its status has 32 bits.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    std::process::exit(status.code().unwrap_or_default())
}

/// Starts a tool with a hidden console of its own, which Ctrl-C does not reach.
pub fn set_apart(command: &mut Command) {
    command.creation_flags(CREATE_NO_WINDOW);
}

/// For a tool that was [set apart](set_apart).
pub fn stop(tool: &Child, how: Stop) {
    signals::stop_process(tool.as_raw_handle(), how);
}

/// Windows tells only by trying, which would end a pipe's reader. So only a folder is tried.
pub fn may_write(path: &Path) -> io::Result<()> {
    if crate::is_stream(path) || !path.is_dir() {
        return Ok(());
    }
    let trial = path.join(format!(".tracy-opencl-{}", std::process::id()));
    std::fs::write(&trial, []).and_then(|()| std::fs::remove_file(trial))
}
