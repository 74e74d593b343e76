//! Three questions about a command: has it finished, how long did it take, and when was that on
//! the host's clock?
//!
//! A thread puts commands in an [`Inbox`]. Whoever collects moves them to their [`Pending`] list,
//! and gets each back as [`Finished`]. A [`Handover`] lets both happen at once.

mod asking;
pub mod clock;
mod device;
mod device_clock;
pub mod driver;
mod habits;
mod handover;
mod loader;
mod locating;
mod pending;
mod probe;
mod rhythm;

pub use device::Device;
pub use device_clock::Enqueued;
pub use habits::Habits;
pub use handover::{Handover, Taken, Turn};
pub use loader::{ContextCalls, Loader};
pub use locating::Finished;
pub use pending::{Inbox, LINGER, Order, Pass, Pending, TICK, Waiting};
pub use probe::Probe;
pub use rhythm::Delay;
