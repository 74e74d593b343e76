//! The client's side of Tracy's protocol. `TracyProtocol.hpp` and `TracyQueue.hpp` define it.

mod handshake;
mod items;
mod kinds;
mod link;
mod names;

pub use handshake::{VIEWERS, ViewerError, Welcome};
pub use items::{Items, Lane};
pub use names::Location;
