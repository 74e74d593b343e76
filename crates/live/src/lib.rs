//! The live view in Tracy.
//!
//! A [`Track`] takes one thread's zones as they begin and end, and their commands' times later. It
//! keeps every rule of Tracy's server; `docs/contributing/architecture.md` has them. [`Tracy`] is what all tracks share.

#[cfg(feature = "bundled")]
pub mod bundled;
pub mod client;
mod client_table;
mod detached;
mod entry;
mod locations;
mod notices;
mod placement;
mod row;
mod rows;
mod settings;
mod shedding;
mod track;
mod tracy;
#[cfg(feature = "bundled")]
pub mod view;

pub use locations::{Location, Locations};
pub use notices::{Audience, Cause, Notices};
pub use record::Source;
pub use track::{NotReady, Track, Zone};
pub use tracy::Tracy;
