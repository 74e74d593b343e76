//! Why a command has no times.

use crate::diagnostics::{self, Cause};
use crate::error::StatusName;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Failed(i32),
    NoProfiling,
    UserEvent,
    CallFailed(&'static str, i32),
    Impossible,
    GivenUp(Cause),
}

impl Fault {
    #[cold]
    pub fn report(self, zone: &str) -> Cause {
        let tell = |cause, detail: std::fmt::Arguments<'_>| {
            diagnostics::report(cause, zone, detail);
            cause
        };
        match self {
            Self::Failed(status) => {
                tell(Cause::Failed, format_args!(" with {}", StatusName(status)))
            }
            Self::NoProfiling => tell(Cause::NoProfiling, format_args!("")),
            Self::UserEvent => tell(Cause::BadTimes, format_args!(": its event is a user event")),
            Self::CallFailed(call, status) => tell(
                Cause::BadTimes,
                format_args!(": {call} gave {}", StatusName(status)),
            ),
            Self::Impossible => tell(
                Cause::BadTimes,
                format_args!(": they are unset, reversed or absurd"),
            ),
            Self::GivenUp(cause) => tell(cause, format_args!("")),
        }
    }
}
