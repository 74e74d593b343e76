//! The program's process. `Command::spawn` cannot pause between `fork` and `exec`, so this does both.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use nix::errno::Errno;
use nix::unistd::{ForkResult, fork};

pub struct Program {
    pub id: u32,
}

impl Program {
    /// `before_exec` runs in the launcher with the new process's id, while that still has our signal mask.
    pub fn start(mut command: Command, before_exec: impl FnOnce(u32)) -> io::Result<Self> {
        let (mut to_program, mut to_launcher) = UnixStream::pair()?;
        // SAFETY: the launcher has one thread, so the child may do anything.
        let ForkResult::Parent { child } = unsafe { fork() }? else {
            drop(to_program);
            if to_launcher.read_exact(&mut [0]).is_ok() {
                let errno = command.exec().raw_os_error().unwrap_or(libc::EINVAL);
                let _ = to_launcher.write_all(&errno.to_ne_bytes());
            }
            // SAFETY: it only ends the process, and leaves the launcher's clean-up to the launcher.
            unsafe { libc::_exit(libc::EXIT_FAILURE) }
        };
        drop(to_launcher);
        let id = child.as_raw() as u32;
        before_exec(id);
        let mut errno = [0; 4];
        // A successful `exec` closes the other end.
        let went = to_program.write_all(&[0]);
        match went.and_then(|()| to_program.read_exact(&mut errno)) {
            Ok(()) => Err(io::Error::from_raw_os_error(i32::from_ne_bytes(errno))),
            Err(_) => Ok(Self { id }),
        }
    }

    /// `None` while it runs.
    pub fn try_wait(&self) -> io::Result<Option<ExitStatus>> {
        let mut status = 0;
        // SAFETY: the call only fills `status`. nix's own cannot name real-time signals.
        let ended = unsafe { libc::waitpid(self.id as libc::pid_t, &mut status, libc::WNOHANG) };
        Ok((Errno::result(ended)? != 0).then(|| ExitStatus::from_raw(status)))
    }
}
