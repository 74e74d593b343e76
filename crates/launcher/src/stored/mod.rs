//! Reading stored runs: summaries and recordings.

mod clocks;
mod inputs;
mod part;
mod replay;
mod under_way;

pub use clocks::run_began;
pub use inputs::Inputs;
pub use part::{Part, require_zone};
pub use replay::{Files, Outputs, replay};
pub use under_way::UnderWay;
