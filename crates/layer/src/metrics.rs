//! `--metrics`: a device's own counters, from NVIDIA's management library.

use std::sync::Mutex;
use std::time::Duration;

use nvml_wrapper::enum_wrappers::device::Clock;
use nvml_wrapper::enums::gpm::GpmMetricId;
use nvml_wrapper::error::NvmlError;
use nvml_wrapper::gpm::{GpmSample, gpm_metrics_get};
use nvml_wrapper::{Device as Gpu, Nvml};
use os::background::Listener;
use os::locks::{lock, lock_patiently};
use record::text::escape;
use record::time::HostTime;
use record::{Metric, Record, Sample};

use crate::devices::Device;
use crate::threads::Threads;

/// NVML asks for at least this long between the samples of its finer counters.
const SAMPLE_EVERY: Duration = Duration::from_millis(101);
const FINER: [(Metric, GpmMetricId); 6] = [
    (Metric::Utilisation, GpmMetricId::SmUtil),
    (Metric::Occupancy, GpmMetricId::SmOccupancy),
    (Metric::DramBandwidth, GpmMetricId::DramBwUtil),
    (Metric::Fp32, GpmMetricId::Fp32Util),
    (Metric::Fp64, GpmMetricId::Fp64Util),
    (Metric::Integer, GpmMetricId::IntegerUtil),
];

#[derive(Default)]
pub struct Metrics {
    /// The labels of the devices that have been asked for.
    asked: Mutex<Vec<String>>,
    samplers: Mutex<Vec<Listener>>,
}

impl Metrics {
    /// It takes the dynamic linker's lock.
    pub fn watch(&self, device: &Device, threads: &'static Threads) {
        let (mut asked, about) = (lock(&self.asked), device.about.clone());
        if asked.contains(&about.label) {
            return;
        }
        asked.push(about.label.clone());
        drop(asked);
        let gpu = device
            .uuid
            .ok_or("the driver gives no UUID to find it by".into())
            .and_then(open);
        let gpu = match gpu {
            Ok(gpu) => gpu,
            Err(cause) => {
                return os::say(format_args!(
                    "--metrics has no counters for {}: {}",
                    escape(&about.label),
                    escape(&cause)
                ));
            }
        };
        let mut last = Reading::of(&gpu);
        let sampler = Listener::start(Box::leak(Box::default()), move |_| {
            let too_soon =
                SAMPLE_EVERY.checked_sub(Duration::from_nanos(os::now().since(last.time)));
            if too_soon.is_some() {
                return too_soon;
            }
            let now = Reading::of(&gpu);
            let sample = Sample {
                device: &about,
                began: last.time,
                ended: now.time,
                values: values(&gpu, &last, &now),
            };
            threads.current().emit(&Record::Sample(&sample));
            os::termination::BELL.ring();
            last = now;
            Some(SAMPLE_EVERY)
        });
        lock(&self.samplers).push(sampler);
    }

    /// The library's destructors may come next.
    pub fn stop(&self) {
        let samplers = lock_patiently(&self.samplers).map(|mut all| std::mem::take(&mut *all));
        samplers.iter().flatten().for_each(Listener::stop);
    }
}

fn open(uuid: [u8; 16]) -> Result<Gpu<'static>, String> {
    let nvml = Nvml::init().map_err(|error| match error {
        NvmlError::LibloadingError(_) => {
            "only NVIDIA's are known, and its libnvidia-ml is not installed".into()
        }
        error => format!("NVML says: {error}"),
    })?;
    let hex = format!("{:032x}", u128::from_be_bytes(uuid));
    let name = format!(
        "GPU-{}-{}-{}-{}-{}",
        &hex[..8],
        &hex[8..12],
        &hex[12..16],
        &hex[16..20],
        &hex[20..]
    );
    // The driver shares the library, so it is never shut down.
    Box::leak(Box::new(nvml))
        .device_by_uuid(name)
        .map_err(|_| "only NVIDIA's are known, and NVML does not list this device".into())
}

struct Reading {
    time: HostTime,
    /// GPUs before Hopper have none.
    finer: Option<GpmSample<'static>>,
}

impl Reading {
    fn of(gpu: &Gpu<'static>) -> Self {
        let finer = gpu.gpm_sample().ok();
        Self {
            time: os::now(),
            finer,
        }
    }
}

fn values(gpu: &Gpu<'static>, last: &Reading, now: &Reading) -> [Option<u32>; Metric::ALL.len()] {
    let mut values = [None; Metric::ALL.len()];
    for (metric, value) in [
        (
            Metric::Utilisation,
            gpu.utilization_rates().map(|rates| rates.gpu),
        ),
        (Metric::CoreClock, gpu.clock_info(Clock::SM)),
        (Metric::MemoryClock, gpu.clock_info(Clock::Memory)),
        (
            Metric::Power,
            gpu.power_usage().map(|milliwatts| milliwatts / 1000),
        ),
        (
            Metric::Memory,
            gpu.memory_info()
                .map(|memory| (memory.used / 1_000_000) as u32),
        ),
    ] {
        values[metric as usize] = value.ok();
    }
    let samples = last.finer.as_ref().zip(now.finer.as_ref());
    let results = samples.and_then(|(last, now)| {
        gpm_metrics_get(gpu.nvml(), last, now, &FINER.map(|(_, id)| id)).ok()
    });
    for ((metric, _), result) in FINER.iter().zip(results.into_iter().flatten()) {
        if let Some(result) = result.ok().filter(|result| result.value.is_finite()) {
            values[*metric as usize] = Some(result.value.round() as u32);
        }
    }
    values
}
