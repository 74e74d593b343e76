//! The marks of Python's `profile()`.

use crate::time::HostTime;

#[derive(Clone, Copy, Debug)]
pub struct ProfileMark {
    /// No other profile of the process has it.
    pub id: u64,
    pub at: HostTime,
    pub step: ProfileStep,
}

numbered! {
    pub enum ProfileStep {
        Begin,
        End,
        /// Asks for its summary, or else for how many of its commands are unfinished.
        Ask,
        /// Asks for its summary, whatever is unfinished.
        Take,
        Discard,
    }
}
