//! Linux with glibc.

#[cfg(feature = "client")]
pub mod client;
pub mod clock;
pub mod files;
pub mod held_file;
#[cfg(feature = "launch")]
pub mod launch;
#[cfg(feature = "linked-client")]
pub mod linked_client;
pub mod mapping;
pub mod modules;
pub mod pci;
pub mod process;
pub mod run_start;
pub mod termination;
#[cfg(feature = "unwind")]
pub mod unwind;
