//! `tracy-opencl doctor`.

mod opencl;

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;

use analysis::Summary;
use analysis::summary::sum;
use anyhow::{Context, Result, anyhow, bail, ensure};
use itertools::Itertools;
use record::text::{escape, escape_path};
use settings::{FilePattern, Settings};

use crate::capture::find_tool;
use crate::cli::VIEWER;
use crate::folder::new_folder;
use crate::loader::{WayIn, unregistered_nvidia};
use crate::print::print;
use crate::{install, subprocess};
use opencl::{Device, KERNEL};

/// A driver that hangs is a finding too.
const TIME_TO_PROBE: Duration = Duration::from_secs(120);

/// Prints a line of JSON for each device as it is done, so that a driver's crash loses only the rest.
pub fn probe() -> Result<ExitCode> {
    opencl::try_each_device(|device| print(format_args!("{}\n", serde_json::to_string(device)?)))?;
    Ok(ExitCode::SUCCESS)
}

pub fn doctor() -> Result<ExitCode> {
    let line = |topic: &str, text: &str| print(format_args!("{topic:<9}{text}\n"));
    let found = |result: &Result<std::path::PathBuf>| match result {
        Ok(path) => escape_path(path),
        Err(error) => format!("{error:#}"),
    };
    let layer = install::layer();
    line("version", env!("CARGO_PKG_VERSION"))?;
    line("viewer", &format!("needs Tracy {VIEWER}"))?;
    line("capture", &found(&find_tool(VIEWER)))?;
    line("layer", &found(&layer))?;
    let way_in = WayIn::new(layer.as_deref().unwrap_or("".as_ref()), None);
    if let Some(shim) = way_in.shim.as_ref().map(Option::as_ref).transpose() {
        line(
            "shim",
            &shim.map_or_else(String::clone, |its| escape_path(its)),
        )?;
    }
    line("loader", &way_in.describe().unwrap_or_else(|cause| cause))?;
    unregistered_nvidia().map_or(Ok(()), |advice| line("driver", &advice))?;

    let folder = new_folder()?;
    let mut command = Command::new(install::launcher()?);
    // The test program must use the loader that other programs would.
    command.arg("probe").env_remove("OPENCL_DYLIB_PATH");
    if layer.is_ok() {
        let summary = FilePattern::parse("summary").ok();
        let settings = Settings {
            live: false,
            quiet: true,
            reader: Settings::from_env().0.reader.or(install::launcher().ok()),
            summary: summary.map(|name| name.within(folder.path())),
            ..Settings::default()
        };
        way_in.open(&mut command, &settings);
    }
    let mut devices = Vec::new();
    let ended = subprocess::ask(&mut command, TIME_TO_PROBE, &mut devices);
    for device in &devices {
        line("device", &escape(&describe_device(device)))?;
    }

    let summary = folder.path().join("summary");
    match ended.and_then(|last_words| check_trace(&devices, &summary, &last_words)) {
        Ok(how) => line("result", &format!("tracing works: {how}")).map(|()| ExitCode::SUCCESS),
        Err(error) => {
            line("result", &format!("tracing does not work: {error:#}"))?;
            Ok(ExitCode::FAILURE)
        }
    }
}

fn describe_device(device: &Device) -> String {
    let resolution = device.timer_resolution_ns;
    let timer = resolution.map_or("unknown".into(), |ns| format!("{ns} ns"));
    let host_timer = match device.has_host_timer {
        true => "with",
        false => "without",
    };
    let failure = match &device.failure {
        Some(failure) => format!("; the test kernel failed: {failure}"),
        None => String::new(),
    };
    let timers = format!("timer resolution {timer}, {host_timer} clGetDeviceAndHostTimer");
    format!("{} ({}): {timers}{failure}", device.name, device.platform)
}

/// On how many devices the kernel was timed, and why not on the others.
fn check_trace(devices: &[Device], summary: &Path, last_words: &str) -> Result<String> {
    if devices.is_empty() {
        bail!("the loader found no OpenCL device; install a driver, such as pocl-opencl-icd");
    }
    let ran = devices.iter().filter(|its| its.failure.is_none()).count() as u64;
    ensure!(ran > 0, "no device ran the test kernel");
    let json = fs::read_to_string(summary).ok();
    let json = json.with_context(|| match last_words {
        "" => "the loader did not load the layer".into(),
        cause => format!("the layer did not start: {cause}"),
    })?;
    let summary =
        Summary::from_json(&json).map_err(|cause| anyhow!("the layer left no summary: {cause}"))?;
    let entries = || summary.device.iter().filter(|entry| entry.name == KERNEL);
    let counted = sum(entries().map(|entry| entry.count));
    let timed = sum(entries().map(|entry| entry.timed));
    if counted != ran {
        bail!("the layer counted {counted} of {ran} test kernels");
    }
    let causes = summary.untimed.keys().map(|cause| escape(cause)).join(", ");
    ensure!(timed > 0, "no test kernel could be timed: {causes}");
    let all = devices.len();
    let mut how = format!("a test kernel was traced and timed on {timed} of {all} devices");
    if timed < ran {
        how += &format!("; on the rest, {causes}");
    }
    Ok(how)
}
