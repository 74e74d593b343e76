//! Three questions about a command: has it finished, how long did it take, and when was that on
//! the host's clock?
//!
//! A thread puts commands in an [`Inbox`]. A [`Collector`] moves them to their [`Pending`] list,
//! and gets each back as [`Finished`]. [`Commands`] lets both happen at once.

mod asking;
pub mod clock;
mod collector;
mod device;
mod device_clock;
pub mod driver;
mod habits;
mod handover;
mod loader;
mod locating;
mod pending;
mod probe;

pub use collector::{Collector, Commands, Locked};
pub use device::Device;
pub use device_clock::Enqueued;
pub use habits::Habits;
pub use handover::Turn;
pub use loader::Loader;
pub use locating::Finished;
pub use pending::{Inbox, LINGER, Order, Pass, Pending, TICK, Waiting};
pub use probe::Probe;
