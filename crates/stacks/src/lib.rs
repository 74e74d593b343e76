//! Where in the program a call was made.
//!
//! The program's thread walks its stack and looks it up among those seen before. A new one is recorded with
//! its addresses, which the reader turns into names.

mod capture;
mod python;

pub use capture::{Found, Stacks};
pub use python::Python;
