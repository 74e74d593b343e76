//! The layer's file, which `build.rs` has linked as a shared library.
//!
//! Keep code out of here: it would be compiled for a program, whose thread-locals lie elsewhere.

#![cfg_attr(any(target_os = "linux", windows), no_main)]

#[cfg(any(target_os = "linux", windows))]
use layer as _;

#[cfg(not(any(target_os = "linux", windows)))]
fn main() -> Result<(), &'static str> {
    Err("there is no layer for this system")
}
