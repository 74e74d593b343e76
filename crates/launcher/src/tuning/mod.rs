//! `tracy-opencl tune`.

mod runs;

use std::ffi::OsStr;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, chain};
use record::text::{escape, escape_path};

use crate::cli::TuneOptions;
use crate::folder::new_folder;
use crate::print::print;
use crate::run::{start_watchdog, writable};
pub use runs::Runs;

pub const FAILED: u8 = 2;

pub fn tune(options: &TuneOptions) -> Result<ExitCode> {
    let cannot_write = || format!("cannot write {}", escape_path(&options.output));
    let output = std::path::absolute(&options.output);
    output
        .and_then(|path| writable(&path))
        .with_context(cannot_write)?;
    let has_time = options.time_limit.is_none_or(|limit| limit.as_secs() > 0);
    ensure!(has_time, "--time-limit must be at least 1 s");
    let folder = new_folder()?;
    let _watchdog = start_watchdog(folder.path());

    let mut runs = Runs::new(&options.command, folder.path());
    let wanted = tune::Options {
        time_limit: options.time_limit,
        tolerance: options.tolerance,
    };
    let report = tune::tune(&mut runs, wanted, folder.path())?;
    // The figures are not lost if the file cannot be written.
    print(report.text(&command_that_applies(options)))?;
    std::fs::write(&options.output, report.tuned().to_json()).with_context(cannot_write)?;
    Ok(ExitCode::SUCCESS)
}

fn command_that_applies(options: &TuneOptions) -> String {
    let quoted = |word: &OsStr| escape(&os::launch::quoted(&word.to_string_lossy())).into_owned();
    let words = chain!(
        [options.output.as_os_str(), "--".as_ref()],
        options.command.iter().map(|its| &**its)
    );
    format!("tracy-opencl run --apply {}", words.map(quoted).join(" "))
}
