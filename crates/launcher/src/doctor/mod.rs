//! `tracy-opencl doctor`.

mod opencl;

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use analysis::Summary;
use analysis::summary::sum;
use anyhow::{Context, Result, bail, ensure};
use record::text::escape;
use record::text::escape_path;
use settings::{FilePattern, Settings};

use crate::folder::new_folder;
use crate::loader::{Choice, WHAT_TO_INSTALL, drivers};
use crate::print::print;
use crate::{install, run};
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
    let found = |result: &Result<std::path::PathBuf>| {
        result
            .as_ref()
            .map_or_else(|error| format!("{error:#}"), |path| escape_path(path))
    };
    let (layer, loader) = (install::layer(), Choice::for_program(None));
    line("version", env!("CARGO_PKG_VERSION"))?;
    line("viewer", &format!("needs Tracy {}", crate::cli::VIEWER))?;
    line("capture", &found(&run::find_capture_tool()))?;
    line("layer", &found(&layer))?;
    line("loader", &describe_loader(&loader))?;
    drivers::unregistered_nvidia().map_or(Ok(()), |advice| line("driver", &advice))?;

    let folder = new_folder()?;
    let mut command = Command::new(install::launcher()?);
    // The test program must use the loader that other programs would.
    loader.apply(
        command.arg("probe").env_remove("OPENCL_DYLIB_PATH"),
        None,
        folder.path(),
    )?;
    if let Ok(layer) = &layer {
        let summary = FilePattern::parse("summary")
            .ok()
            .map(|name| name.within(folder.path()));
        run::load_layer(
            &mut command,
            layer,
            &Settings {
                live: false,
                quiet: true,
                reader: Settings::from_env().0.reader.or(install::launcher().ok()),
                summary,
                ..Settings::default()
            },
        );
    }
    let ended = run_probe(&mut command, folder.path());
    let output = fs::read(folder.path().join("stdout")).unwrap_or_default();
    // Drivers print on stdout too.
    let devices: Vec<Device> = output
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect();
    devices
        .iter()
        .try_for_each(|device| line("device", &escape(&describe_device(device))))?;

    let verdict = ended.and_then(|()| check_trace(&devices, &folder.path().join("summary")));
    match &verdict {
        Ok((count, untimed)) => line(
            "result",
            &format!(
                "tracing works: a test kernel was traced and timed on {count} of {} devices{untimed}",
                devices.len()
            ),
        )?,
        Err(error) => line("result", &format!("tracing does not work: {error:#}"))?,
    }
    Ok(if verdict.is_ok() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn describe_loader(choice: &Choice) -> String {
    match choice {
        Choice::Missing => format!("no libOpenCL.so.1 on the library path: {WHAT_TO_INSTALL}"),
        Choice::Honours(loader) => format!("{} honours layers", escape_path(loader)),
        Choice::Ignores {
            loader,
            replacement: None,
        } => format!("{} ignores layers: {WHAT_TO_INSTALL}", escape_path(loader)),
        Choice::Ignores {
            loader,
            replacement: Some(other),
        } => {
            format!(
                "{} ignores layers; `run` uses {}, which honours layers",
                escape_path(loader),
                escape_path(other)
            )
        }
    }
}

fn describe_device(device: &Device) -> String {
    let timer = device
        .timer_resolution_ns
        .map_or("unknown".into(), |ns| format!("{ns} ns"));
    let host_timer = if device.has_host_timer {
        "with"
    } else {
        "without"
    };
    let failure = device
        .failure
        .as_ref()
        .map(|failure| format!("; the test kernel failed: {failure}"))
        .unwrap_or_default();
    format!(
        "{} ({}): timer resolution {timer}, {host_timer} clGetDeviceAndHostTimer{failure}",
        device.name, device.platform
    )
}

fn run_probe(command: &mut Command, folder: &Path) -> Result<()> {
    command
        .stdin(Stdio::null())
        .stdout(File::create(folder.join("stdout"))?)
        .stderr(File::create(folder.join("stderr"))?);
    let (mut probe, start) = (
        command.spawn().context("cannot start the test program")?,
        Instant::now(),
    );
    let status = loop {
        if let Some(status) = probe.try_wait()? {
            break status;
        }
        if start.elapsed() > TIME_TO_PROBE {
            probe.kill().and_then(|()| probe.wait())?;
            bail!("the test program hung for {} s", TIME_TO_PROBE.as_secs());
        }
        std::thread::sleep(Duration::from_millis(20));
    };
    let errors = String::from_utf8_lossy(&fs::read(folder.join("stderr"))?).into_owned();
    let cause = errors
        .lines()
        .last()
        .unwrap_or_default()
        .trim_start_matches("tracy-opencl: ");
    ensure!(
        status.success(),
        "the test program failed ({status}): {}",
        escape(cause)
    );
    Ok(())
}

/// On how many devices the kernel was timed, and why not on the others.
fn check_trace(devices: &[Device], summary: &Path) -> Result<(u64, String)> {
    ensure!(
        !devices.is_empty(),
        "the loader found no OpenCL device; install a driver, such as pocl-opencl-icd"
    );
    let ran = devices
        .iter()
        .filter(|device| device.failure.is_none())
        .count() as u64;
    ensure!(ran > 0, "no device ran the test kernel");
    let json = fs::read_to_string(summary)
        .ok()
        .context("the loader did not load the layer")?;
    let summary = Summary::from_json(&json).context("the layer left no summary")?;
    let entries = || summary.device.iter().filter(|entry| entry.name == KERNEL);
    let (counted, timed) = (
        sum(entries().map(|entry| entry.count)),
        sum(entries().map(|entry| entry.timed)),
    );
    ensure!(
        counted == ran,
        "the layer counted {counted} of {ran} test kernels"
    );
    let causes = escape(
        &summary
            .untimed
            .keys()
            .cloned()
            .collect::<Vec<_>>()
            .join(", "),
    )
    .into_owned();
    ensure!(timed > 0, "no test kernel could be timed: {causes}");
    Ok((
        timed,
        if timed < ran {
            format!("; on the rest, {causes}")
        } else {
            String::new()
        },
    ))
}
