//! `tracy-opencl run`.

mod applying;
mod capture;
mod checks;
mod options;
mod outcome;
mod saving;
mod watchdog;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::process::{ExitCode, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use os::launch::{self, Signals};
use os::say;
use outputs::run_folder::{Announcement, ProcessFolder, RunFolder};
use record::text::escape_path;

use crate::capture::find_tool;
use crate::cli::{RunOptions, VIEWER};
use crate::folder::new_folder;
use crate::install;
use crate::loader::WayIn;
use capture::Captures;
pub use checks::writable;
pub use saving::prepare as prepare_for_launches;
pub use watchdog::{start as start_watchdog, watch_over};

// The exit codes that `env` and `timeout` use too.
pub const LAUNCHER_FAILED: u8 = 125;
const CANNOT_EXECUTE: u8 = 126;
const NOT_FOUND: u8 = 127;

/// How soon a process that waits for its capture is noticed.
const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// On Ctrl-C a wrapper script dies at once, while the traced process under it is still winding up.
const TIME_FOR_STRAGGLERS: Duration = Duration::from_secs(3);
/// `timeout` and the like send their signal twice.
const TIME_FOR_ECHO: Duration = Duration::from_secs(1);

type Processes = BTreeMap<ProcessFolder, Announcement>;

pub fn run(options: RunOptions) -> Result<ExitCode> {
    Ok(run_to_end(&options)?.map_or_else(ExitCode::from, launch::exit_like))
}

/// The program's status, or the code for one that could not start.
fn run_to_end(options: &RunOptions) -> Result<Result<ExitStatus, u8>> {
    let (name, arguments) = options.command.split_first().context("no program to run")?;
    let (mut settings, capture_pattern) = options::resolve(options)?;
    checks::outputs(&settings, capture_pattern.as_ref(), options.html.as_ref())?;
    let tuned = applying::read(&settings)?;
    checks::listening(&settings, options.port.is_some())?;
    // Before the first child, which could not be waited for if SIGCHLD came to us ignored.
    let mut signals = Signals::take_over().context("cannot watch signals")?;
    let capture_tool = capture_pattern.is_some().then(|| find_tool(VIEWER));
    let capture_tool = capture_tool.transpose()?;
    let layer = install::layer()?;
    let program = launch::find_program(name);

    let folder = new_folder()?;
    let _watchdog = watchdog::start(folder.path());
    let run = RunFolder(folder.path().to_owned());
    run.offer_to_print();
    settings.run = Some(run.0.clone());
    settings.reader.get_or_insert(install::launcher()?);
    let mut captures = capture_tool
        .zip(capture_pattern)
        .map(|(tool, pattern)| Captures::new(tool, pattern, settings.listen, &run));

    let mut command = launch::command_for(name);
    launch::add_last_arguments(&mut command, arguments);
    let way_in = WayIn::new(&layer, program.as_deref());
    way_in.open(&mut command, &settings);
    // A mistyped name must not cost the earlier recording.
    if program.is_some() {
        settings
            .saving
            .folder
            .as_deref()
            .map(saving::prepare)
            .transpose()?;
        checks::recording(&settings)?;
    }
    let child = match signals.start_program(command) {
        Ok(child) => child,
        Err(error) => return Ok(Err(not_started(Path::new(name), &error))),
    };

    let mut processes = Processes::new();
    let status = loop {
        if let Some(status) = child.try_wait().context("cannot wait for the program")? {
            break status;
        }
        if let Some(captures) = &mut captures {
            notice_new(&run, &mut processes, |folder, its| {
                captures.start(folder, its)
            });
            captures.reap();
        }
        signals.forward(child.id, captures.is_some().then_some(POLL_INTERVAL));
    };
    notice_new(&run, &mut processes, |_, announcement| {
        if captures.is_some() {
            let process = &announcement.header.process;
            say!("no capture of {process}: the run ended first");
        }
    });
    wait_for_readers(&processes, &mut signals);
    run.stop_offering();
    outcome::conclude(&processes, &settings, &way_in, &run);
    saving::conclude(&settings);
    if let Some((tuned, path)) = tuned.zip(settings.apply.as_ref()) {
        applying::tell_of_unused(&tuned, path, &processes);
    }
    if let Some(pattern) = &options.html {
        outcome::write_page(pattern, &processes, &run);
    }
    if let Some(captures) = captures {
        captures.finish(&mut signals);
    }
    Ok(Ok(status))
}

/// A reader whose process has ended gets all the time that it needs, unless the user interrupts.
fn wait_for_readers(processes: &Processes, signals: &mut Signals) {
    let ended = Instant::now();
    let is_awaited = |folder: &ProcessFolder| {
        folder.is_being_read() && (ended.elapsed() < TIME_FOR_STRAGGLERS || !folder.is_running())
    };
    while processes.keys().any(is_awaited) {
        let pause = (ended.elapsed() / 4).clamp(Duration::from_millis(1), POLL_INTERVAL);
        if signals.is_interrupted(pause) && ended.elapsed() > TIME_FOR_ECHO {
            break;
        }
    }
}

fn notice_new(
    run: &RunFolder,
    processes: &mut Processes,
    mut on_new: impl FnMut(&ProcessFolder, &Announcement),
) {
    for folder in run.processes() {
        if !processes.contains_key(&folder)
            && let Some(announcement) = folder.announcement()
        {
            on_new(&folder, &announcement);
            processes.insert(folder, announcement);
        }
    }
}

fn not_started(name: &Path, error: &io::Error) -> u8 {
    let (code, cause) = match error.kind() {
        io::ErrorKind::NotFound if launch::find_program(name.as_ref()).is_some() => {
            (NOT_FOUND, "its interpreter was not found".into())
        }
        io::ErrorKind::NotFound => (NOT_FOUND, "program not found".into()),
        _ => (CANNOT_EXECUTE, error.to_string()),
    };
    say!("cannot run {}: {cause}", escape_path(name));
    code
}
