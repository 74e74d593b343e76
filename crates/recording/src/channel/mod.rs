//! How records leave a traced process: through memory that it shares with its reader.
//!
//! A record is there when its call returns, at no cost of a system call, however the process ends. The
//! process never waits for room: with none, records are dropped and counted.

mod counts;
mod memory;
mod pipe;
mod receiver;
mod sender;

use serde::{Deserialize, Serialize};

pub use receiver::{Fate, Receiver};
pub use sender::{Answers, CallSlot, Replies, Sender, ThreadSender};

use crate::layout::Origin;

/// The most that records which have not been read may take.
pub const CAPACITY: usize = 256 << 20;

/// What a reader learns first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Greeting {
    /// It lacks its beginning, which comes after any wait for a viewer.
    pub origin: Origin,
    /// Whether the process has a live view, and the port on which a client of ours listens.
    pub has_view: bool,
    pub port: Option<u16>,
    /// With `--stacks`, the program's Python.
    pub python: Option<record::Interpreter>,
}

/// What a reader says of a profile that it was [asked](record::ProfileStep::Ask) about.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    pub profile: u64,
    pub unfinished: u64,
    /// As it is stored, and as text. With nothing unfinished it is missing only if the profile's marks were lost.
    pub summary: Option<(String, String)>,
}
