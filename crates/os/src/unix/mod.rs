//! What Linux, Android and macOS share.

pub mod clock;
pub mod files;
pub mod modules;
pub mod printing;
pub mod process;
pub mod socket;
