//! `tracy-opencl run`.

mod capture;
mod capture_tool;
mod checks;
mod inherited;
mod options;
mod outcome;
mod program;
mod signals;
mod witness;

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tempfile::TempDir;
use tracy_opencl_outputs::run_folder::{Announcement, Record, RunFolder};
use tracy_opencl_outputs::text::escape_path;
use tracy_opencl_outputs::{Settings, layer_list, say};

use crate::cli::RunOptions;
use crate::install;
use crate::loader::{Choice, WHAT_TO_INSTALL};
use capture::Captures;
pub use capture_tool::find as find_capture_tool;
use signals::Signals;

// The exit codes that `env` and `timeout` use too.
pub const LAUNCHER_FAILED: u8 = 125;
const CANNOT_EXECUTE: u8 = 126;
const NOT_FOUND: u8 = 127;

/// How soon a process that waits for its capture is noticed.
const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// On Ctrl-C a wrapper script dies at once, while the traced process under it is still winding up.
const TIME_FOR_STRAGGLERS: Duration = Duration::from_secs(3);

type Processes = BTreeMap<Record, Announcement>;

pub fn run(options: RunOptions) -> Result<ExitCode> {
    let status = run_to_end(&options)?;
    Ok(match status.signal() {
        Some(signal) => inherited::die_by(signal),
        None => ExitCode::from(status.code().unwrap_or_default() as u8),
    })
}

/// A private folder that goes when dropped.
pub fn new_folder() -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder
        .prefix("tracy-opencl-")
        .permissions(PermissionsExt::from_mode(0o700));
    builder
        .tempdir()
        .context("cannot make a temporary folder; set TMPDIR to a writable one")
}

/// Makes `command` load the layer with these settings.
pub fn load_layer(command: &mut Command, layer: &Path, settings: &Settings) {
    for (name, value) in settings
        .to_variables()
        .into_iter()
        .chain(layer_list::with_layer(layer))
    {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

fn run_to_end(options: &RunOptions) -> Result<ExitStatus> {
    let (name, arguments) = options.command.split_first().context("no program to run")?;
    let (mut settings, capture_pattern) = options::resolve(options)?;
    checks::outputs(&settings, capture_pattern.as_ref())?;
    checks::listening(&settings, options.port.is_some())?;
    // Before the first child, which could not be waited for if SIGCHLD came to us ignored.
    let mut signals = Signals::take_over()?;
    let capture_tool = capture_pattern
        .as_ref()
        .map(|_| capture_tool::find())
        .transpose()?;
    let layer = install::layer()?;
    let program = which::which(name).ok();
    let loader = Choice::for_program(program.as_deref());

    let folder = new_folder()?;
    let run = RunFolder(folder.path().to_owned());
    settings.run = Some(run.clone());
    let mut captures = capture_tool
        .zip(capture_pattern)
        .map(|(tool, pattern)| Captures::new(tool, pattern, settings.listen, &run));

    let mut command = Command::new(name);
    load_layer(command.args(arguments), &layer, &settings);
    loader.apply(&mut command, program.as_deref(), folder.path())?;
    announce_loader(&loader);
    let child = match signals.start_program(command) {
        Ok(child) => child,
        Err(error) => return Ok(not_started(Path::new(name), &error)),
    };

    let mut processes = Processes::new();
    let status = loop {
        if let Some(status) = child.try_wait().context("cannot wait for the program")? {
            break status;
        }
        if let Some(captures) = &mut captures {
            notice_new(&run, &mut processes, |record, announcement| {
                captures.start(record, announcement)
            });
            captures.reap();
        }
        signals.forward(child.id, captures.is_some().then_some(POLL_INTERVAL));
    };
    notice_new(&run, &mut processes, |_, announcement| {
        if captures.is_some() {
            say(format_args!(
                "no capture of {}: the run ended first",
                announcement.process
            ));
        }
    });
    let ended = Instant::now();
    while processes.keys().any(Record::is_alive) && ended.elapsed() < TIME_FOR_STRAGGLERS {
        std::thread::sleep(POLL_INTERVAL);
    }
    outcome::conclude(&processes, &settings, &loader);
    if let Some(captures) = captures {
        captures.finish(&mut signals);
    }
    Ok(status)
}

fn notice_new(
    run: &RunFolder,
    processes: &mut Processes,
    mut on_new: impl FnMut(&Record, &Announcement),
) {
    for record in run.records() {
        if !processes.contains_key(&record)
            && let Some(announcement) = record.announcement()
        {
            on_new(&record, &announcement);
            processes.insert(record, announcement);
        }
    }
}

fn announce_loader(choice: &Choice) {
    if let Choice::Ignores {
        loader,
        replacement,
    } = choice
    {
        let loader = escape_path(loader);
        match replacement {
            Some(other) => say(format_args!(
                "{loader} ignores layers; using {} instead",
                escape_path(other)
            )),
            None => say(format_args!(
                "{loader} ignores layers, so nothing that uses it is traced: {WHAT_TO_INSTALL}"
            )),
        }
    }
}

fn not_started(name: &Path, error: &io::Error) -> ExitStatus {
    let (code, cause) = match error.kind() {
        io::ErrorKind::NotFound if which::which(name).is_ok() => {
            (NOT_FOUND, "its interpreter was not found".into())
        }
        io::ErrorKind::NotFound => (NOT_FOUND, "program not found".into()),
        _ => (CANNOT_EXECUTE, error.to_string()),
    };
    say(format_args!("cannot run {}: {cause}", escape_path(name)));
    ExitStatus::from_raw(i32::from(code) << 8)
}
