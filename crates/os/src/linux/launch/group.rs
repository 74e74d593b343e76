//! Telling a signal sent to the whole process group, as `mpirun` and `kill %1` do, from one sent to the launcher.
//!
//! The signal itself does not say. So an idle `cat` sits in the group with the launcher's signals blocked, and
//! whatever is pending for it went to the group. Linux signals a group's newest members first.

use std::process::Command;

use crate::stop::Bystander;
use crate::system::process::status_field;

#[derive(Default)]
pub struct GroupSignals {
    cat: Option<Bystander>,
    /// Bit N-1 is set if signal N went to the group and has not been asked about.
    unclaimed: u64,
}

impl GroupSignals {
    pub fn start(&mut self) {
        self.cat = Bystander::start(Command::new("/bin/cat").env_clear());
    }

    /// Whether the group got this signal since the last time of asking.
    pub fn take(&mut self, number: i32) -> bool {
        if let Some(pending) = self.pending().filter(|&pending| pending != 0) {
            // A pending signal cannot be cleared from outside, so the next one needs a fresh `cat`.
            self.unclaimed |= pending;
            self.start();
        }
        let bit = 1 << (number - 1);
        let was_seen = self.unclaimed & bit != 0;
        self.unclaimed &= !bit;
        was_seen
    }

    fn pending(&self) -> Option<u64> {
        let mask = status_field(self.cat.as_ref()?.id(), "ShdPnd")?;
        u64::from_str_radix(&mask, 16).ok()
    }
}
