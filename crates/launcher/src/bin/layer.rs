//! The layer's file, which `build.rs` has linked as a shared library.
//!
//! Keep code out of here: it would be compiled for a program, whose thread-locals lie elsewhere.

#![cfg_attr(target_os = "linux", no_main)]

#[cfg(target_os = "linux")]
use layer as _;

#[cfg(not(target_os = "linux"))]
fn main() -> Result<(), &'static str> {
    Err("there is no layer for this system")
}
