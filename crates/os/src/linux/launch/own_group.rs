//! A process group that can be ended as a whole, and that ends with us.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use super::Stop;

/// Its leader is a shell that waits for its stdin to close, as that does however we end, and then ends the others.
pub struct Group(Child);

impl Group {
    pub fn new() -> io::Result<Self> {
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "read _; kill 0"]).env_clear();
        leader.stdout(Stdio::null()).stderr(Stdio::null());
        leader
            .stdin(Stdio::piped())
            .process_group(0)
            .spawn()
            .map(Self)
    }

    pub fn start(&self, mut command: Command) -> io::Result<Child> {
        command.process_group(self.0.id() as i32).spawn()
    }

    pub fn stop(&self, how: Stop) {
        super::stop(&self.0, how);
    }
}

/// What the program has left running, such as a server that it started, goes on.
impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
