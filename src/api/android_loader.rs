//! The table of OpenCL functions for Rust programs on Android: those of the vendor's library.

use std::path::Path;

use tables::{loader_functions, untyped};
use timing::Loader;

use crate::Error;

pub fn functions() -> Result<Loader, Error> {
    let module = os::Module::load(Path::new("libOpenCL.so")).ok_or(Error::NoPlatform)?;
    macro_rules! by_name {
        ($name:ident) => {
            untyped(module.symbol(stringify!($name)))
        };
    }
    // SAFETY: each field holds the function that it is named after, or null.
    unsafe { Loader::from_table(&loader_functions!(by_name)) }.ok_or(Error::NoPlatform)
}
