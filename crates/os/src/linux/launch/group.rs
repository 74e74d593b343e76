//! Telling a signal sent to the whole process group, as `mpirun` and `kill %1` do, from one sent to the launcher.
//!
//! The signal itself does not say. So an idle `cat` sits in the group with the launcher's signals blocked, and
//! whatever is pending for it went to the group. Linux signals a group's newest members first.

use std::process::{Child, Command, Stdio};

#[derive(Default)]
pub struct GroupSignals {
    /// It ends when its stdin closes, however the launcher ends.
    cat: Option<Child>,
    /// Bit N-1 is set if signal N went to the group and has not been asked about.
    unclaimed: u64,
}

impl GroupSignals {
    pub fn start() -> Self {
        let mut cat = Command::new("/bin/cat");
        cat.env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Self {
            cat: cat.spawn().ok(),
            unclaimed: 0,
        }
    }

    /// Whether the group got this signal since the last time of asking.
    pub fn take(&mut self, number: i32) -> bool {
        if let Some(pending) = self.pending().filter(|&pending| pending != 0) {
            // A pending signal cannot be cleared from outside, so the next one needs a fresh `cat`.
            let unclaimed = self.unclaimed | pending;
            *self = Self::start();
            self.unclaimed = unclaimed;
        }
        let bit = 1 << (number - 1);
        let was_seen = self.unclaimed & bit != 0;
        self.unclaimed &= !bit;
        was_seen
    }

    fn pending(&self) -> Option<u64> {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", self.cat.as_ref()?.id())).ok()?;
        u64::from_str_radix(
            status
                .lines()
                .find_map(|line| line.strip_prefix("ShdPnd:"))?
                .trim(),
            16,
        )
        .ok()
    }
}

impl Drop for GroupSignals {
    fn drop(&mut self) {
        if let Some(cat) = &mut self.cat {
            let _ = cat.kill().and_then(|()| cat.wait());
        }
    }
}
