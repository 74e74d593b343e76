//! Windows.

#[cfg(feature = "layer")]
mod children;
mod clock;
#[cfg(feature = "layer")]
pub mod code;
mod detached;
mod files;
mod handles;
#[cfg(feature = "layer")]
mod image;
#[cfg(feature = "layer")]
mod in_place;
#[cfg(feature = "layer")]
pub mod injection;
#[cfg(feature = "launch")]
pub mod launch;
#[cfg(feature = "layer")]
pub mod libraries;
mod modules;
mod process;
pub mod shared_memory;
mod socket;
#[cfg(feature = "symbols")]
pub mod symbols;
#[cfg(feature = "layer")]
mod system_functions;
#[cfg(feature = "layer")]
pub mod termination;
mod traced;
#[cfg(feature = "layer")]
pub mod unwind;
#[cfg(feature = "layer")]
mod watching;

pub use self::{clock::*, files::*, modules::*, process::*, socket::*};

/// What the layer and `run` need.
pub mod tracing {
    pub use super::clock::{clock_id, clock_rate, set_clock_rate};
    pub use super::detached::{Detached, Inheritance};
    pub use super::files::{
        cache_folder, give_up_on_full_pipes, hold_while_alive, is_deleted, is_held, reopen_to_read,
        stderr_identity,
    };
    #[cfg(feature = "launch")]
    pub use super::launch;
    pub use super::shared_memory;
    #[cfg(feature = "symbols")]
    pub use super::symbols;
    pub use super::traced::*;
    #[cfg(feature = "layer")]
    pub use super::{
        image::{HOW_TO_EXPORT, is_loader, modules_defining, own_module_path},
        in_place::{Allocator, own_stack, uninterrupted},
        injection::{self, shim},
        termination, unwind,
    };
}
