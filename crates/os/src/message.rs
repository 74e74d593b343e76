//! What we tell the user from inside a program.

use std::fmt::Display;

/// Prints `tracy-opencl: MESSAGE` on stderr in one write. Escape users' text first.
pub fn say(message: impl Display) {
    let _ = crate::system::write_stderr(format!("tracy-opencl: {message}\n").as_bytes());
}

/// Like [`say()`], with the arguments of `format!`.
#[macro_export]
macro_rules! say {
    ($($arguments:tt)*) => { $crate::say(format_args!($($arguments)*)) };
}
