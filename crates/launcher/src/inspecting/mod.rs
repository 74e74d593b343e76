//! `tracy-opencl inspect`.

mod host;
mod subjects;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use inspect::Inspector;
use inspected::{Kernel, Line, Report};
use itertools::Itertools;
use os::say;
use outputs::terminal::{self, Rows};
use record::text::{escape, escape_path};
use saved::Folder;

use crate::cli::InspectOptions;
use crate::folder::new_folder;
use crate::print::print;
use crate::replaying;
use crate::run::{start_watchdog, writable};
use host::Host;

pub const FAILED: u8 = 2;

pub fn inspect(options: &InspectOptions) -> Result<ExitCode> {
    for path in options.json.iter().chain(&options.html) {
        let checked = std::path::absolute(path).and_then(|path| writable(&path));
        checked.with_context(|| cannot_write(path))?;
    }
    let (scratch, host) = (new_folder()?, Host::new(!options.measure_peaks));
    let _watchdog = start_watchdog(scratch.path());
    let inspector = Inspector::new(&host, scratch.path())?;
    let subjects = match options.command.is_empty() {
        true => subjects::saved(&options.folders)?,
        false => subjects::of_program(options, scratch.path())?,
    };
    let has_change = options.source.is_some() || options.local.is_some();
    ensure!(
        subjects.len() == 1 || !has_change,
        "--source and --local need one saved launch, and these are {}",
        subjects.len()
    );

    let (count, mut kernels) = (subjects.len(), Vec::new());
    for (subject, number) in subjects.into_iter().zip(1..) {
        let kernel = match subject.folder {
            Ok(folder) => {
                let wanted = wanted(options, &folder)?;
                say!(
                    "inspecting {} ({number} of {count})",
                    escape(&folder.launch.kernel)
                );
                inspector.inspect(&folder, &wanted)
            }
            Err(unsaved) => *unsaved,
        };
        let kernel = Kernel {
            share: subject.share,
            ..kernel
        };
        print(terminal::inspection(&kernel, Rows::all_if(options.all)) + "\n")?;
        kernels.push(kernel);
    }
    conclude(options, &Report::new(kernels))
}

fn wanted(options: &InspectOptions, folder: &Folder) -> Result<inspect::Options> {
    let source = options
        .source
        .as_ref()
        .map(|path| replaying::source(path, None, folder));
    replaying::check_local(options.local.as_ref(), folder)?;
    Ok(inspect::Options {
        device: options.device.clone(),
        source: source.transpose()?,
        local: options.local.clone().map(|sizes| sizes.0),
        tolerance: options.tolerance,
        timeout: options.timeout,
    })
}

fn conclude(options: &InspectOptions, report: &Report) -> Result<ExitCode> {
    let has_counts = report.kernels.iter().any(|its| its.counts.is_some());
    if has_counts {
        print(terminal::paragraph(Line::LEGEND, 0, 0))?;
    }
    if let Some(path) = &options.json {
        std::fs::write(path, serde_json::to_string_pretty(report)? + "\n")
            .with_context(|| cannot_write(path))?;
    }
    if let Some(path) = &options.html {
        let words = options
            .command
            .iter()
            .map(|its| &**its)
            .chain(options.folders.iter().map(|its| its.as_os_str()));
        let title = format!(
            "Kernels of {}",
            words.map(|its| its.to_string_lossy()).join(" ")
        );
        std::fs::write(path, page::inspection(&title, report))
            .with_context(|| cannot_write(path))?;
    }
    ensure!(has_counts, "no kernel could be inspected");
    Ok(u8::from(report.kernels.iter().any(|its| !its.problems.is_empty())).into())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", escape_path(path))
}
