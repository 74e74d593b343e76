//! Plays recordings back to a Tracy viewer: all processes in one trace, at their recorded times.
//!
//! Tracy's client stamps everything with the calling thread and the current time, so `wire` speaks Tracy's
//! protocol in its place. A [`Run`] is surveyed first. Then a [`Trace`] takes one [`Player`] after another.
//! A player turns records into the spans of `calls` and `commands`, which `rows` puts in Tracy's order.

#![forbid(unsafe_code)]
#![deny(clippy::print_stderr, clippy::print_stdout)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod calls;
mod commands;
mod memory;
mod out;
mod player;
mod plots;
mod rows;
mod run;
mod stage;
mod trace;
mod wire;

pub use player::Player;
pub use run::Run;
pub use trace::Trace;
pub use wire::{VIEWERS, ViewerError};
