//! Linux and Android.

mod allocator;
mod clock;
mod last_thread;
#[cfg(feature = "launch")]
pub mod launch;
mod lineage;
#[cfg(feature = "linked-client")]
mod linked_client;
mod mapping;
mod modules;
mod pci;
mod process;
pub mod termination;
#[cfg(feature = "unwind")]
pub mod unwind;
#[cfg(target_os = "linux")]
mod viewer;

pub use crate::unix::interface::*;
pub use clock::{matching_tracy_rate, now};
pub use last_thread::end_with_last_thread;
pub use modules::{claim, is_privileged};
pub use process::take_if_pending;

/// What only this system has so far.
pub mod tracing {
    pub use super::allocator::{Allocator, uninterrupted};
    pub use super::clock::{clock_id, clock_rate};
    #[cfg(feature = "launch")]
    pub use super::launch;
    pub use super::lineage::{arguments_upward, is_fork_without_exec};
    #[cfg(feature = "linked-client")]
    pub use super::linked_client::{LinkedClient, linked_client};
    pub use super::mapping::Mapping;
    pub use super::modules::modules_defining;
    pub use super::pci::pci_gigabits;
    pub use super::process::{
        after_destructors, forget_fork, has_thread_named, replace_variable, this_thread,
    };
    pub use super::termination;
    #[cfg(feature = "unwind")]
    pub use super::unwind;
    #[cfg(target_os = "linux")]
    pub use super::viewer::file_in_memory;
}
