//! `--metrics`: a device's own counters, from NVIDIA's management library.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use nvml_wrapper::enum_wrappers::device::Clock;
use nvml_wrapper::enums::gpm::GpmMetricId;
use nvml_wrapper::error::NvmlError;
use nvml_wrapper::gpm::{GpmSample, gpm_metrics_get};
use nvml_wrapper::{Device as Gpu, Nvml};
use record::text::escape;
use record::time::HostTime;
use record::{Device, DeviceIdentity, Metric, Sample};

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

type Values = [Option<u32>; Metric::ALL.len()];

#[derive(Default)]
pub struct Metrics(Vec<Sampler>);

/// It has a thread of its own, so that a reader that is busy misses no sample.
struct Sampler {
    device: Device,
    /// Each with the stretch that it covers.
    samples: Receiver<(HostTime, HostTime, Values)>,
    /// Closing it ends the thread.
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Metrics {
    pub fn watch(&mut self, identity: &DeviceIdentity) {
        let label = &identity.device.label;
        if self.0.iter().any(|known| known.device.label == *label) {
            return;
        }
        let ((send, samples), (stop, stopped), identity) = (channel(), channel(), identity.clone());
        let device = identity.device.clone();
        let sample = move || match open(&identity.uuid) {
            Err(cause) => {
                let (label, cause) = (escape(&identity.device.label), escape(&cause));
                os::say!("--metrics has no counters for {label}: {cause}");
            }
            Ok(gpu) => {
                let mut last = read(&gpu);
                while stopped.recv_timeout(SAMPLE_EVERY) == Err(RecvTimeoutError::Timeout) {
                    let now = read(&gpu);
                    let _ = send.send((last.0, now.0, values(&gpu, &last, &now)));
                    last = now;
                }
            }
        };
        self.0.push(Sampler {
            device,
            samples,
            stop,
            thread: os::background::spawn(sample).ok(),
        });
    }

    pub fn samples(&self) -> impl Iterator<Item = Sample<'_>> {
        self.0.iter().flat_map(|its| {
            its.samples.try_iter().map(|(began, ended, values)| Sample {
                device: &its.device,
                began,
                ended,
                values,
            })
        })
    }

    /// The library's destructors come next.
    pub fn stop(self) {
        for Sampler { stop, thread, .. } in self.0 {
            drop(stop);
            thread.map(JoinHandle::join);
        }
    }
}

fn open(uuid: &[u8]) -> Result<Gpu<'static>, String> {
    let uuid = uuid
        .try_into()
        .map_err(|_| "the driver gives no UUID to find it by")?;
    let nvml = Nvml::init().map_err(|error| match error {
        NvmlError::LibloadingError(_) => {
            "only NVIDIA's are known, and its management library (NVML) is not installed".into()
        }
        error => format!("NVML says: {error}"),
    })?;
    let hex = format!("{:032x}", u128::from_be_bytes(uuid));
    let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|digits| &hex[digits]);
    Box::leak(Box::new(nvml))
        .device_by_uuid(format!("GPU-{}", groups.join("-")))
        .map_err(|_| "only NVIDIA's are known, and NVML does not list this device".into())
}

/// The time, and the finer counters, which GPUs before Hopper lack.
type Reading = (HostTime, Option<GpmSample<'static>>);

fn read(gpu: &Gpu<'static>) -> Reading {
    let finer = gpu.gpm_sample().ok();
    (os::now(), finer)
}

fn values(gpu: &Gpu<'static>, last: &Reading, now: &Reading) -> Values {
    let mut values = [None; Metric::ALL.len()];
    let utilisation = gpu.utilization_rates().map(|rates| rates.gpu);
    let watts = gpu.power_usage().map(|milliwatts| milliwatts / 1000);
    let megabytes = gpu.memory_info().map(|its| (its.used / 1_000_000) as u32);
    for (metric, value) in [
        (Metric::Utilisation, utilisation),
        (Metric::CoreClock, gpu.clock_info(Clock::SM)),
        (Metric::MemoryClock, gpu.clock_info(Clock::Memory)),
        (Metric::Power, watts),
        (Metric::Memory, megabytes),
    ] {
        values[metric as usize] = value.ok();
    }
    let samples = last.1.as_ref().zip(now.1.as_ref());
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
