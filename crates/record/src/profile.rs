//! The marks of Python's `profile()`.

use crate::time::HostTime;

#[derive(Clone, Copy, Debug)]
pub struct ProfileMark {
    /// No other profile of the process has it.
    pub id: u64,
    pub at: HostTime,
    pub step: ProfileStep,
}

/// The numbers are stored, so new ones go last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProfileStep {
    Begin,
    End,
    /// Asks for its summary, or else for how many of its commands are unfinished.
    Ask,
    /// Asks for its summary, whatever is unfinished.
    Take,
    Discard,
}

impl ProfileStep {
    /// By number.
    pub const ALL: [Self; 5] = [Self::Begin, Self::End, Self::Ask, Self::Take, Self::Discard];
}
