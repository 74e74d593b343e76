//! What Linux, Android and macOS share.

pub mod clock;
pub mod files;
pub mod modules;
pub mod printing;
pub mod process;
pub mod socket;

pub mod interface {
    pub use super::files::{
        hold_while_alive, is_held, is_stream, lock_unless_taken, open_stream, stderr_identity,
        write_file, write_stderr,
    };
    pub use super::modules::{LeakChecker, Module, keep_loaded};
    pub use super::printing::{printing_can_fail, tries_to_print};
    pub use super::process::{
        hostname, is_forked, is_too_late, on_exit, on_fork_in_child, text_from_bytes,
        watch_for_fork, with_signals_blocked,
    };
    pub use super::socket::LentSocket;
}
