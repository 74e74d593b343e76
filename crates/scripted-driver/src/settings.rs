//! The driver's settings. They are atomics so that reading one takes no lock.

use crate::clock;
use crate::key_values::{self, Parsed, Value};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub struct Switch(AtomicBool);

impl Switch {
    pub fn is_on(&self) -> bool {
        self.0.load(Relaxed)
    }
}

macro_rules! switches {
    ($($name:ident)*) => {
        $(pub static $name: Switch = Switch(AtomicBool::new(false));)*

        fn switch_named(key: &str) -> Option<&'static Switch> {
            [$((stringify!($name), &$name)),*]
                .into_iter()
                .find_map(|(name, switch)| (name.to_lowercase() == key).then_some(switch))
        }
    };
}

switches! {
    REUSE_ADDRESSES UNFINISHED_TIMES_ZERO UNFINISHED_TIMES_STALE FAILED_LOOKS_COMPLETE
    FAILED_TIMES_ZERO MARKER_QUEUED_ZERO NEEDS_FLUSH REFUSE_PROFILING QUEUE_CREATION_FAILS
    RETAIN_EVENT_FAILS RECYCLED_TIMES STATUS_FLUSHES ASKING_CALLS_BACK ASKING_BLOCKS DISCRETE
    PROCESSOR DEVICE_SOURCES QUEUED_WHEN_READY
}

pub static FAST: Switch = Switch(AtomicBool::new(false));
pub static DURATION_NS: AtomicU64 = AtomicU64::new(1_000);
pub static BUILD_NS: AtomicU64 = AtomicU64::new(0);
pub static ENQUEUE_NS: AtomicU64 = AtomicU64::new(0);
pub static TIMED_EVENT_NS: AtomicU64 = AtomicU64::new(0);
pub static PROFILING_NS: AtomicU64 = AtomicU64::new(0);
pub static VENDOR_ID: AtomicU64 = AtomicU64::new(0);
pub static QUEUED_AT_PERCENT: AtomicU64 = AtomicU64::new(50);

/// The settings that cannot change once the driver has loaded.
pub struct StartUp {
    pub devices: usize,
    pub device_name: String,
    pub platform_name: String,
    pub device_version: Option<String>,
    pub truth: Option<std::fs::File>,
}

/// `None` when the environment's settings are bad.
pub static START_UP: LazyLock<Option<StartUp>> = LazyLock::new(|| {
    let text = std::env::var_os("SCRIPTED_DRIVER").unwrap_or_default();
    start_up(&text.to_string_lossy())
        .inspect_err(|cause| eprintln!("scripted-driver: bad SCRIPTED_DRIVER: {cause}"))
        .ok()
});

fn start_up(text: &str) -> Result<StartUp, String> {
    let mut settings = StartUp {
        devices: 1,
        device_name: "Scripted Device".into(),
        platform_name: "Scripted Driver".into(),
        device_version: None,
        truth: None,
    };
    let (mut offset, mut tick, mut ppm) = (0, 1, 0.0);
    key_values::for_each(text, |key, value| {
        match key {
            "devices" => settings.devices = value.number_in(0..=1024)?,
            "name" => settings.device_name = value.text()?.into(),
            "platform" => settings.platform_name = value.text()?.into(),
            "version" => settings.device_version = Some(value.text()?.into()),
            "truth" => {
                settings.truth =
                    Some(std::fs::File::create(value.text()?).map_err(|_| "it cannot be written")?)
            }
            "offset" => offset = value.nanoseconds()?,
            "tick" => tick = value.length()?.max(1),
            "ppm" => ppm = rate_error(value)?,
            "audit" => crate::audit::report_at_exit(value.0.map(Into::into)),
            "fast" => FAST.0.store(value.switch()?, Relaxed),
            _ => change(key, value)?,
        }
        Ok(())
    })?;
    clock::start(offset, tick, ppm);
    Ok(settings)
}

pub fn configure(text: &str) -> Result<(), String> {
    key_values::for_each(text, change)
}

fn change(key: &str, value: Value) -> Parsed {
    match key {
        "ppm" => clock::set_rate(rate_error(value)?),
        "duration" => DURATION_NS.store(value.length()?, Relaxed),
        "build" => BUILD_NS.store(value.length()?, Relaxed),
        "enqueue" => ENQUEUE_NS.store(value.length()?, Relaxed),
        "timed_event" => TIMED_EVENT_NS.store(value.length()?, Relaxed),
        "profiling" => PROFILING_NS.store(value.length()?, Relaxed),
        "vendor" => VENDOR_ID.store(value.number_in(0..=u32::MAX.into())?, Relaxed),
        "queued_at" => QUEUED_AT_PERCENT.store(value.number_in(0..=100)?, Relaxed),
        _ => match switch_named(key) {
            Some(switch) => switch.0.store(value.switch()?, Relaxed),
            None => crate::habits::set(key, value)?,
        },
    }
    Ok(())
}

fn rate_error(value: Value) -> Parsed<f64> {
    value.number_in(-1e6..=1e6)
}
