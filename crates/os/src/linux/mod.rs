//! Linux and Android.

#[cfg(feature = "layer")]
mod allocator;
mod clock;
#[cfg(feature = "layer")]
pub mod code;
#[cfg(target_os = "linux")]
mod detached;
mod files;
#[cfg(feature = "layer")]
pub mod injection;
mod last_thread;
#[cfg(feature = "launch")]
pub mod launch;
mod lineage;
#[cfg(feature = "linked-client")]
mod linked_client;
#[cfg(feature = "layer")]
mod loaders;
mod modules;
#[cfg(feature = "observe")]
pub mod observe;
#[cfg(feature = "layer")]
pub mod own_stack;
mod pci;
mod process;
#[cfg(feature = "layer")]
mod race_checker;
#[cfg(target_os = "linux")]
pub mod shared_memory;
#[cfg(feature = "layer")]
pub mod shim;
#[cfg(feature = "symbols")]
pub mod symbols;
pub mod termination;
#[cfg(feature = "layer")]
pub mod thread_exit;
#[cfg(feature = "layer")]
pub mod unwind;
mod viewer;

pub use crate::unix::{files::*, modules::*, printing::*, process::*, socket::*};
pub use clock::{matching_tracy_rate, now};
pub use last_thread::end_with_last_thread;
pub use modules::{claim, is_privileged};
pub use process::take_if_pending;
pub use viewer::stream_of;

/// What the layer and `run` need.
pub mod tracing {
    pub use super::clock::{clock_id, clock_rate, set_clock_rate};
    pub use super::files::{
        cache_folder, hold_while_alive, is_deleted, is_held, reopen_to_read, stderr_identity,
    };
    #[cfg(feature = "launch")]
    pub use super::launch;
    pub use super::lineage::{arguments_upward, is_fork_without_exec};
    #[cfg(feature = "linked-client")]
    pub use super::linked_client::{LinkedClient, linked_client};
    pub use super::modules::{HOW_TO_EXPORT, is_loader, modules_defining, own_module_path};
    #[cfg(feature = "observe")]
    pub use super::observe;
    pub use super::pci::pci_gigabits;
    pub use super::process::{
        after_destructors, allow_reading_by, exit_at_once, forget_fork, has_thread_named,
        is_readable, replace_variable, this_thread, thread_usage,
    };
    #[cfg(feature = "symbols")]
    pub use super::symbols;
    pub use super::termination;
    #[cfg(feature = "layer")]
    pub use super::{
        allocator::{Allocator, uninterrupted},
        injection, own_stack, shim, thread_exit, unwind,
    };
    #[cfg(target_os = "linux")]
    pub use super::{
        detached::{Detached, Inheritance},
        shared_memory,
    };
    pub use crate::unix::files::give_up_on_full_pipes;
}
