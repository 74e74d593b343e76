//! What a driver takes for the event that times a command.
//!
//! It is measured with commands of our own, in a process of its own, once the program has ended. That
//! takes as long as making a context does, so the result is remembered until the machine restarts.

mod trial;

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;
use record::{DeviceIdentity, EventCost};
use settings::layer_list;

use crate::install;
use crate::print::print;

/// A driver that hangs must not hold up the summary.
const PATIENCE: Duration = Duration::from_secs(5);

/// `Some(None)` if it has been tried in vain.
pub fn remembered(device: &DeviceIdentity) -> Option<Option<EventCost>> {
    serde_json::from_slice(&fs::read(file_of(device)?).ok()?).ok()
}

/// Where the result cannot be remembered it is not measured, since every run would then wait for it.
pub fn measure_once(device: &DeviceIdentity) -> Option<EventCost> {
    let path = file_of(device)?;
    fs::create_dir_all(path.parent()?).ok()?;
    // Of the ranks of a job, which all end together, only the first measures.
    let file = fs::File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(&path)
        .ok()?;
    let began = Instant::now();
    while !os::lock_unless_taken(&file) {
        (began.elapsed() < PATIENCE).then(|| std::thread::sleep(Duration::from_millis(10)))?;
    }
    remembered(device).unwrap_or_else(|| {
        let cost = measure(device);
        let _ = fs::write(&path, serde_json::to_vec(&cost).ok()?);
        cost
    })
}

fn file_of(device: &DeviceIdentity) -> Option<PathBuf> {
    let variable = |name| {
        std::env::var_os(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")))?;
    let mut hasher = DefaultHasher::new();
    (
        os::clock_id(),
        &device.platform,
        &device.name,
        &device.driver_version,
    )
        .hash(&mut hasher);
    Some(cache.join(format!(
        "tracy-opencl/event-cost-{:016x}.json",
        hasher.finish()
    )))
}

fn measure(device: &DeviceIdentity) -> Option<EventCost> {
    let (mut command, output) = (
        Command::new(install::launcher().ok()?),
        tempfile::NamedTempFile::new().ok()?,
    );
    for (name, value) in layer_list::without_layer() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command.args([
        "event-cost",
        "--",
        &device.platform,
        &device.name,
        &hex(&device.uuid),
    ]);
    let mut child = command
        .stdout(output.reopen().ok()?)
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let began = Instant::now();
    while child.try_wait().ok()?.is_none() && began.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(2));
    }
    let _ = child.kill();
    // Drivers print on stdout too.
    let printed = fs::read(output.path()).ok()?;
    printed
        .split(|&byte| byte == b'\n')
        .find_map(|line| serde_json::from_slice(line).ok())
}

/// What that process runs.
pub fn print_measured(platform: &str, device: &str, uuid: &str) -> Result<ExitCode> {
    let cost = trial::run(platform, device, |its| uuid.is_empty() || hex(its) == uuid)?;
    print(format_args!("\n{}\n", serde_json::to_string(&cost)?))?;
    Ok(ExitCode::SUCCESS)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
