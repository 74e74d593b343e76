//! Where in the program a call was made.
//!
//! The program's thread walks its stack and looks it up among those seen before. A new one is told at
//! once with its addresses, and again from a thread of ours with its names.

mod capture;
mod naming;
mod python;
mod site;

pub use capture::Stacks;
pub use python::Python;
