//! What a driver takes for the event that times a command.
//!
//! It is measured with commands of our own, in a process of its own, once the program has ended. That
//! takes as long as making a context does, so the result is remembered until the machine restarts.

mod trial;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use anyhow::Result;
use record::{DeviceIdentity, EventCost};
use settings::layer_list;

use crate::print::print;
use crate::{cache, install, subprocess};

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
    let mut options = fs::File::options();
    options.read(true).append(true).create(true);
    let file = options.open(&path).ok()?;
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
    let driver = (&device.platform, &device.name, &device.driver_version);
    cache::file("event-cost", (os::clock_id(), driver))
}

fn measure(device: &DeviceIdentity) -> Option<EventCost> {
    let (mut command, mut costs) = (Command::new(install::launcher().ok()?), Vec::new());
    subprocess::set_variables(&mut command, &layer_list::without_layer());
    command.args(["event-cost", "--"]);
    command.args([&device.platform, &device.name, &hex(&device.uuid)]);
    let _ = subprocess::ask(&mut command, PATIENCE, &mut costs);
    costs.into_iter().next()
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
