//! Everything that is particular to the operating system.

#[cfg(not(target_os = "linux"))]
compile_error!("tracy-opencl profiles on Linux only; build without its `tracy` feature here");

mod linux_clock;
mod linux_process;

pub use linux_clock::{matching_tracy_rate, now};
#[cfg(feature = "_bundled")]
pub use linux_process::exempt_from_leak_check;
pub use linux_process::{
    claim, keep_loaded, on_exit, on_fork_in_child, only_threads_remain, sets_errno,
    with_signals_blocked, write_stderr,
};

#[cfg(any(feature = "tracy", feature = "tracy-0-18"))]
mod linux_linked_client;
#[cfg(any(feature = "tracy", feature = "tracy-0-18"))]
pub use linux_linked_client::linked_client;
