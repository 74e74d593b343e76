//! Ending the processes that we have started.

use std::process::{Child, Command, Stdio};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// As Ctrl-C does.
    Interrupt,
    /// The process may still finish in good order.
    Terminate,
    Kill,
}

/// A process that waits for its stdin to close, as that does however the launcher ends. It is killed when dropped.
pub struct Bystander(Child);

impl Bystander {
    pub fn start(command: &mut Command) -> Option<Self> {
        let silent = command.stdout(Stdio::null()).stderr(Stdio::null());
        silent.stdin(Stdio::piped()).spawn().ok().map(Self)
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Bystander {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
