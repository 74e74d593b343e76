//! Everything that is particular to the operating system.
//!
//! The `pub use system::…` lines are the interface. A port adds a folder beside `linux/` that has
//! those items. The other modules here are built on them, and serve every system.

#[cfg(not(target_os = "linux"))]
compile_error!("tracy-opencl profiles on Linux only; build without its `tracy` feature here");

mod allocator;
pub mod background;
mod linux;
pub mod locks;
pub mod threads;

use linux as system;

pub use allocator::{Allocator, uninterrupted};
#[cfg(feature = "client")]
pub use system::client;
pub use system::clock::{clock_id, clock_rate, matching_tracy_rate, now};
pub use system::files::{
    hold_while_alive, is_held, is_stream, lock_unless_taken, open_stream, say, stderr_identity,
    write_stderr,
};
pub use system::held_file::HeldFile;
#[cfg(feature = "launch")]
pub use system::launch;
#[cfg(feature = "linked-client")]
pub use system::linked_client::{LinkedClient, linked_client};
pub use system::mapping::Mapping;
pub use system::modules::{LeakChecker, Module, claim, keep_loaded};
pub use system::pci::pci_gigabits;
pub use system::process::{
    after_destructors, forget_fork, has_thread_named, hostname, is_forked, on_exit,
    on_fork_in_child, replace_variable, sets_errno, text_from_bytes, this_thread, watch_for_fork,
    with_signals_blocked,
};
pub use system::run_start::RunStart;
pub use system::termination;
#[cfg(feature = "unwind")]
pub use system::unwind;
