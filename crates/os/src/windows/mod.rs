//! Windows.

mod clock;
mod files;
mod modules;
mod process;
mod socket;

pub use clock::{matching_tracy_rate, now};
pub use files::{
    hold_while_alive, is_held, is_stream, lock_unless_taken, open_stream, stderr_identity,
    text_from_bytes, write_file, write_stderr,
};
pub use modules::{LeakChecker, Module, claim, keep_loaded};
pub use process::{
    end_with_last_thread, hostname, is_forked, is_too_late, on_exit, on_fork_in_child,
    printing_can_fail, tries_to_print, watch_for_fork, with_signals_blocked,
};
pub use socket::LentSocket;
