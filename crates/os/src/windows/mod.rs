//! Windows.

mod clock;
mod files;
mod modules;
mod process;
mod socket;

pub use self::{clock::*, files::*, modules::*, process::*, socket::*};
