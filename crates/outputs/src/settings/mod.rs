//! The layer's settings and their environment variables. The launcher writes them and the layer reads them.

mod file_pattern;
mod kernel_filter;
#[cfg(target_os = "linux")]
pub mod layer_list;

use std::ffi::{OsStr, OsString};
use std::net::{IpAddr, Ipv4Addr};
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::time::Duration;

use record::text::escape;
use record::time::Window;
use record::{Header, Process};

use crate::run_folder::RunFolder;
pub use file_pattern::FilePattern;
pub(crate) use file_pattern::with_suffix;
pub use kernel_filter::KernelFilter;

const PORT: &str = "TRACY_OPENCL_PORT";
const LISTEN: &str = "TRACY_OPENCL_LISTEN";
const LIVE: &str = "TRACY_OPENCL_LIVE";
const JOIN: &str = tables::layer::JOIN_VARIABLE;
const WAIT: &str = "TRACY_OPENCL_WAIT";
const VIEWER_BUFFER: &str = "TRACY_OPENCL_VIEWER_BUFFER";
const SUMMARY: &str = "TRACY_OPENCL_SUMMARY";
const LOG: &str = "TRACY_OPENCL_LOG";
const TIMELINE: &str = "TRACY_OPENCL_TIMELINE";
const RECORD: &str = "TRACY_OPENCL_RECORD";
const AFTER: &str = "TRACY_OPENCL_AFTER";
const FOR: &str = "TRACY_OPENCL_FOR";
const KERNELS: &str = "TRACY_OPENCL_KERNELS";
const SAMPLE: &str = "TRACY_OPENCL_SAMPLE";
const OVERHEAD: &str = "TRACY_OPENCL_OVERHEAD";
const STACKS: &str = "TRACY_OPENCL_STACKS";
const HASH_TRANSFERS: &str = "TRACY_OPENCL_HASH_TRANSFERS";
const METRICS: &str = "TRACY_OPENCL_METRICS";
const ALL: &str = "TRACY_OPENCL_ALL";
const QUIET: &str = "TRACY_OPENCL_QUIET";
const RUN: &str = "TRACY_OPENCL_RUN";

/// A process that was started with one of these is part of a run.
pub const FILE_VARIABLES: [&str; 4] = [SUMMARY, LOG, TIMELINE, RECORD];

/// The first port tried, unless the user names another.
pub const DEFAULT_PORT: u16 = 8086;

/// Everything that a user can ask of the layer.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// `TRACY_OPENCL_PORT`: the first port to try.
    pub port: u16,
    /// `TRACY_OPENCL_LISTEN`: the address to listen on.
    pub listen: IpAddr,
    /// `TRACY_OPENCL_LIVE`: whether to start a Tracy client at all.
    pub live: bool,
    /// `TRACY_OPENCL_JOIN`: whether to use the program's own client.
    pub join: bool,
    /// `TRACY_OPENCL_WAIT`: how long to hold the program for a viewer. Never zero, and at most a century.
    pub wait: Option<Duration>,
    /// `TRACY_OPENCL_VIEWER_BUFFER`: how many megabytes may wait for a slow viewer.
    pub viewer_buffer: Option<NonZeroU32>,
    /// `TRACY_OPENCL_SUMMARY`: where to store the summary.
    pub summary: Option<FilePattern>,
    /// `TRACY_OPENCL_LOG`: where to write a line for each call.
    pub log: Option<LogTarget>,
    /// `TRACY_OPENCL_TIMELINE`: where to write the timeline.
    pub timeline: Option<FilePattern>,
    /// `TRACY_OPENCL_RECORD`: the folder of the recording.
    pub record: Option<PathBuf>,
    /// `TRACY_OPENCL_AFTER` and `TRACY_OPENCL_FOR`: the stretch that the log and the timeline cover.
    pub window: Window,
    /// `TRACY_OPENCL_KERNELS`: time only these kernels, and no other command.
    pub kernels: Option<KernelFilter>,
    /// `TRACY_OPENCL_SAMPLE`: time one command in this many.
    pub sample: NonZeroU32,
    /// `TRACY_OPENCL_OVERHEAD`: how many millionths tracing may add to the run. It takes the place of `sample`.
    pub budget_ppm: Option<NonZeroU32>,
    /// `TRACY_OPENCL_STACKS`: record where each enqueue, wait, build and allocation is called.
    pub stacks: bool,
    /// `TRACY_OPENCL_HASH_TRANSFERS`: hash what is uploaded.
    pub hash_transfers: bool,
    /// `TRACY_OPENCL_METRICS`: sample the devices' own counters.
    pub metrics: bool,
    /// `TRACY_OPENCL_ALL`: print every row of the summary.
    pub all: bool,
    /// `TRACY_OPENCL_QUIET`: print no summary on stderr.
    pub quiet: bool,
    /// `TRACY_OPENCL_RUN`, which only the launcher sets.
    pub run: Option<RunFolder>,
}

/// Where the log goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LogTarget {
    /// Written `-`.
    Stderr,
    /// A file for each process.
    File(FilePattern),
}

/// A variable whose value cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{variable}=\"{}\": {cause}", escape(.value))]
pub struct SettingError {
    variable: &'static str,
    value: String,
    cause: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            port: DEFAULT_PORT,
            listen: Ipv4Addr::LOCALHOST.into(),
            live: true,
            join: false,
            wait: None,
            viewer_buffer: None,
            summary: None,
            log: None,
            timeline: None,
            record: None,
            window: Window::default(),
            kernels: None,
            sample: NonZeroU32::MIN,
            budget_ppm: None,
            stacks: false,
            hash_transfers: false,
            metrics: false,
            all: false,
            quiet: false,
            run: None,
        }
    }
}

impl Settings {
    /// Reads this process's environment. A bad value gives an error and its default; an empty one is unset.
    pub fn from_env() -> (Self, Vec<SettingError>) {
        Self::from_variables(|name| std::env::var_os(name))
    }

    /// Like [`from_env`](Self::from_env), from any source.
    pub fn from_variables(lookup: impl Fn(&str) -> Option<OsString>) -> (Self, Vec<SettingError>) {
        let (mut settings, mut errors) = (Self::default(), Vec::new());
        for (variable, _) in Self::default().to_variables() {
            if let Some(value) = lookup(variable).filter(|value| !value.is_empty())
                && let Err(cause) = settings.set(variable, &value)
            {
                errors.push(SettingError {
                    variable,
                    value: value.to_string_lossy().into_owned(),
                    cause,
                });
            }
        }
        (settings, errors)
    }

    fn set(&mut self, variable: &str, value: &OsStr) -> Result<(), String> {
        let text = &*value.to_string_lossy();
        match variable {
            PORT => self.port = parse_port(text)?,
            LISTEN => self.listen = parse_address(text)?,
            LIVE => self.live = parse_switch(text)?,
            JOIN => self.join = parse_switch(text)?,
            WAIT => self.wait = Some(parse_duration(text)?).filter(|wait| !wait.is_zero()),
            VIEWER_BUFFER => self.viewer_buffer = Some(parse_count(text)?),
            SUMMARY => self.summary = Some(FilePattern::parse(value)?),
            LOG => self.log = Some(LogTarget::parse(value)?),
            TIMELINE => self.timeline = Some(FilePattern::parse(value)?),
            RECORD => self.record = Some(value.into()),
            AFTER => self.window.after_ns = parse_nanoseconds(text)?,
            FOR => self.window.for_ns = Some(parse_nanoseconds(text)?),
            KERNELS => self.kernels = Some(text.parse()?),
            SAMPLE => self.sample = parse_count(text)?,
            OVERHEAD => self.budget_ppm = Some(parse_budget(text)?),
            STACKS => self.stacks = parse_switch(text)?,
            HASH_TRANSFERS => self.hash_transfers = parse_switch(text)?,
            METRICS => self.metrics = parse_switch(text)?,
            ALL => self.all = parse_switch(text)?,
            QUIET => self.quiet = parse_switch(text)?,
            RUN => self.run = Some(RunFolder(value.into())),
            _ => {}
        }
        Ok(())
    }

    pub fn header(&self, process: Process) -> Header {
        Header {
            process,
            sample: self.budget_ppm.map_or(self.sample.get(), |_| 1),
            budget_ppm: self.budget_ppm.map_or(0, NonZeroU32::get),
            kernels: self.kernels.as_ref().map(ToString::to_string),
        }
    }

    /// The same in all processes that one command started on this host.
    pub fn run_name(&self) -> String {
        let launched = self
            .run
            .as_ref()
            .and_then(|run| run.0.file_name())
            .map(|name| name.to_string_lossy().into_owned());
        launched
            .or_else(|| Some(os::RunStart::find(&FILE_VARIABLES)?.id))
            .unwrap_or_default()
    }

    /// Every variable, with the value to give it, or `None` to remove it.
    pub fn to_variables(&self) -> [(&'static str, Option<OsString>); 21] {
        let seconds =
            |time: Duration| format!("{}.{:09}", time.as_secs(), time.subsec_nanos()).into();
        let path = |pattern: &FilePattern| pattern.as_os_str().to_owned();
        let log = self.log.as_ref().map(|log| match log {
            LogTarget::Stderr => "-".into(),
            LogTarget::File(pattern) => path(pattern),
        });
        [
            (PORT, Some(self.port.to_string().into())),
            (LISTEN, Some(self.listen.to_string().into())),
            (LIVE, (!self.live).then(|| "0".into())),
            (JOIN, self.join.then(|| "1".into())),
            (WAIT, self.wait.map(seconds)),
            (
                VIEWER_BUFFER,
                self.viewer_buffer.map(|size| size.to_string().into()),
            ),
            (SUMMARY, self.summary.as_ref().map(path)),
            (LOG, log),
            (TIMELINE, self.timeline.as_ref().map(path)),
            (RECORD, self.record.clone().map(OsString::from)),
            (
                AFTER,
                Some(Duration::from_nanos(self.window.after_ns))
                    .filter(|after| !after.is_zero())
                    .map(seconds),
            ),
            (
                FOR,
                self.window.for_ns.map(Duration::from_nanos).map(seconds),
            ),
            (
                KERNELS,
                self.kernels
                    .as_ref()
                    .map(|filter| filter.to_string().into()),
            ),
            (
                SAMPLE,
                (self.sample.get() > 1).then(|| self.sample.to_string().into()),
            ),
            (
                OVERHEAD,
                self.budget_ppm
                    .map(|ppm| format!("{}%", f64::from(ppm.get()) / 1e4).into()),
            ),
            (STACKS, self.stacks.then(|| "1".into())),
            (HASH_TRANSFERS, self.hash_transfers.then(|| "1".into())),
            (METRICS, self.metrics.then(|| "1".into())),
            (ALL, self.all.then(|| "1".into())),
            (QUIET, self.quiet.then(|| "1".into())),
            (RUN, self.run.as_ref().map(|run| run.0.clone().into())),
        ]
    }
}

impl LogTarget {
    /// `-` or a file pattern.
    pub fn parse(text: impl Into<OsString>) -> Result<Self, String> {
        let text = text.into();
        if text == "-" {
            Ok(Self::Stderr)
        } else {
            FilePattern::parse(text).map(Self::File)
        }
    }
}

/// `1.5s`, `200ms`, `50us`, `2m`, `1h` or bare seconds, up to a century so that adding it to a clock cannot overflow.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    const UNITS: [(&str, f64); 7] = [
        ("ns", 1e-9),
        ("us", 1e-6),
        ("ms", 1e-3),
        ("s", 1.0),
        ("min", 60.0),
        ("m", 60.0),
        ("h", 3600.0),
    ];
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);
    let text = text.trim();
    let with_unit = UNITS
        .iter()
        .find_map(|&(unit, seconds)| Some((text.strip_suffix(unit)?, seconds)));
    let (number, unit) = with_unit.unwrap_or((text, 1.0));
    let time = number
        .trim()
        .parse()
        .ok()
        .and_then(|number: f64| Duration::try_from_secs_f64(number * unit).ok());
    time.map(|time| time.min(CENTURY))
        .ok_or_else(|| "expected a duration such as 30, 1.5s, 200ms or 2m".into())
}

/// As [`parse_duration`].
pub fn parse_nanoseconds(text: &str) -> Result<u64, String> {
    parse_duration(text).map(|time| time.as_nanos() as u64)
}

/// `10%` or `10`, as a fraction.
pub fn parse_percent(text: &str) -> Result<f64, String> {
    let number = text.trim().trim_end_matches('%').trim().parse::<f64>().ok();
    let fraction = number
        .filter(|number| number.is_finite() && *number >= 0.0)
        .map(|number| number / 100.0);
    fraction.ok_or_else(|| "expected a percentage such as 10% or 2.5%".into())
}

/// A percentage, in millionths.
pub fn parse_budget(text: &str) -> Result<NonZeroU32, String> {
    let fraction = parse_percent(text)
        .ok()
        .filter(|fraction| (1e-4..=10.0).contains(fraction));
    let ppm = fraction.and_then(|fraction| NonZeroU32::new((fraction * 1e6).round() as u32));
    ppm.ok_or_else(|| "expected a percentage from 0.01% to 1000%, such as 2%".into())
}

/// A TCP port other than 0.
pub fn parse_port(text: &str) -> Result<u16, String> {
    text.parse()
        .map(NonZeroU16::get)
        .map_err(|_| "expected a port from 1 to 65535".into())
}

/// An IP address.
pub fn parse_address(text: &str) -> Result<IpAddr, String> {
    text.parse()
        .map_err(|_| "expected an IP address such as 127.0.0.1".into())
}

pub fn parse_count(text: &str) -> Result<NonZeroU32, String> {
    text.parse()
        .map_err(|_| format!("expected a whole number from 1 to {}", u32::MAX))
}

fn parse_switch(text: &str) -> Result<bool, String> {
    match text {
        "0" => Ok(false),
        "1" => Ok(true),
        _ => Err("expected 0 or 1".into()),
    }
}
