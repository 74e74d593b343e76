//! Standard output.

use std::io::{self, Write};

use anyhow::{Context, Result};

/// Prints on stdout. A reader that has left, such as `head`, is no error.
pub fn print(text: impl std::fmt::Display) -> Result<()> {
    match io::stdout().write_all(text.to_string().as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to stdout"),
    }
}
