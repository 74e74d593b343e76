//! Processes that we start with other variables, and those that try a driver for us.

use std::ffi::OsString;
use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use record::text::escape;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

/// One without a value is removed.
pub fn set_variables(command: &mut Command, variables: &[(&str, Option<OsString>)]) {
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

/// Adds each line of JSON that a test program prints to `answers`, even if it then fails or hangs.
/// Returns the last line of its stderr.
pub fn ask<T: DeserializeOwned>(
    command: &mut Command,
    patience: Duration,
    answers: &mut Vec<T>,
) -> Result<String> {
    let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
    command.stdout(stdout.reopen()?).stderr(stderr.reopen()?);
    let child = command.stdin(Stdio::null()).spawn();
    let mut child = child.context("cannot start the test program")?;
    let began = Instant::now();
    while child.try_wait()?.is_none() && began.elapsed() < patience {
        std::thread::sleep(Duration::from_millis(2));
    }
    // Drivers print on stdout too.
    for line in fs::read(&stdout)?.split(|&byte| byte == b'\n') {
        answers.extend(serde_json::from_slice(line).ok());
    }
    let Some(status) = child.try_wait()? else {
        child.kill()?;
        bail!("the test program hung for {} s", patience.as_secs());
    };
    let errors = String::from_utf8_lossy(&fs::read(&stderr)?).into_owned();
    let cause = errors.lines().last().unwrap_or_default();
    let cause = escape(cause.trim_start_matches("tracy-opencl: "));
    if !status.success() {
        bail!("the test program failed ({status}): {cause}");
    }
    Ok(cause.into())
}
