//! Runs a saved launch alone. A kernel may crash or never end, so that happens in a child process.
//!
//! A [`Session`] starts the child, which loads the launch once, and gives it one [`Trial`] after another.

#![deny(unsafe_code)]

mod child;
mod comparison;
mod messages;
mod pointers;
mod ptx;
mod session;
mod trial;

pub use child::serve;
pub use session::Session;
pub use trial::*;
