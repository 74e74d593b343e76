//! What the tables of functions do for a call besides passing it on.
//!
//! Each `unsafe` function here needs its pointers and handles to be as the OpenCL function that it
//! serves requires. The driver's function runs on the program's stack, and our own work is `guarded`.

pub mod build_callbacks;
pub mod building;
pub mod enqueue;
pub mod hiding;
pub mod kernels;
pub mod objects;
mod passing;
mod refusals;
pub mod resizing;
pub mod user_events;
pub mod waits;

pub use passing::{pass, pass_with_status};
