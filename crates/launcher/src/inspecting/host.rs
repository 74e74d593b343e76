//! What the inspector needs of us: children to replay in, and a place to keep a device's peaks.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::{fs, thread};

use anyhow::Result;
use inspected::Peaks;
use os::say;
use record::text::escape;
use replay::Device;

use crate::{cache, replaying};

pub struct Host {
    trusts_cache: bool,
    /// By this command.
    measured: Mutex<Vec<(saved::Device, Peaks)>>,
}

impl Host {
    pub fn new(trusts_cache: bool) -> Self {
        Self {
            trusts_cache,
            measured: Mutex::default(),
        }
    }
}

impl inspect::Host for Host {
    fn replayer(&self) -> Result<Command> {
        replaying::child()
    }

    fn peaks(&self, device: &Device, measure: &dyn Fn() -> Result<Peaks>) -> Result<Peaks> {
        let (mut measured, file) = (
            self.measured.lock().unwrap_or_else(|its| its.into_inner()),
            file_of(device),
        );
        let kept = || {
            serde_json::from_slice(&fs::read(file.as_ref().filter(|_| self.trusts_cache)?).ok()?)
                .ok()
        };
        let known = measured
            .iter()
            .find(|its| its.0 == device.identity)
            .map(|its| its.1);
        if let Some(peaks) = known.or_else(kept) {
            return Ok(peaks);
        }
        say!(
            "measuring the peaks of {}, once",
            escape(&device.identity.name)
        );
        let peaks = measure()?;
        measured.push((device.identity.clone(), peaks));
        // If they cannot be kept, the next command measures them again.
        if let Some(file) = file {
            let _ = fs::create_dir_all(file.with_file_name(""));
            let _ = fs::write(file, serde_json::to_vec(&peaks)?);
        }
        Ok(peaks)
    }
}

/// A processor's peaks depend on how many of its cores we may use.
fn file_of(device: &Device) -> Option<PathBuf> {
    let saved::Device {
        platform,
        name,
        driver_version,
    } = &device.identity;
    let cores = thread::available_parallelism()
        .ok()
        .filter(|_| !device.is_gpu);
    cache::file("peaks", (platform, name, driver_version, cores))
}
