//! The settings, and their environment variables.

use std::ffi::{OsStr, OsString};
use std::net::{IpAddr, Ipv4Addr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use record::text::escape;
use record::time::Window;
use record::{Header, Process};

use crate::boundary::Boundary;
use crate::file_pattern::FilePattern;
use crate::kernel_filter::KernelFilter;
use crate::parse;
use crate::saving::Saving;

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
const KEEP_LAST: &str = "TRACY_OPENCL_KEEP_LAST";
const SAVE_LAUNCHES: &str = "TRACY_OPENCL_SAVE_LAUNCHES";
const LAUNCH: &str = "TRACY_OPENCL_LAUNCH";
const SAVE_LIMIT: &str = "TRACY_OPENCL_SAVE_LIMIT";
const APPLY: &str = "TRACY_OPENCL_APPLY";
const AFTER: &str = "TRACY_OPENCL_AFTER";
const FOR: &str = "TRACY_OPENCL_FOR";
const KERNELS: &str = "TRACY_OPENCL_KERNELS";
const SAMPLE: &str = "TRACY_OPENCL_SAMPLE";
const OVERHEAD: &str = "TRACY_OPENCL_OVERHEAD";
const STACKS: &str = "TRACY_OPENCL_STACKS";
const SKIP: &str = "TRACY_OPENCL_SKIP";
const FOCUS: &str = "TRACY_OPENCL_FOCUS";
const HASH_TRANSFERS: &str = "TRACY_OPENCL_HASH_TRANSFERS";
const METRICS: &str = "TRACY_OPENCL_METRICS";
const ALL: &str = "TRACY_OPENCL_ALL";
const QUIET: &str = "TRACY_OPENCL_QUIET";
const RUN: &str = "TRACY_OPENCL_RUN";
const READER: &str = "TRACY_OPENCL_READER";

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
    /// `TRACY_OPENCL_KEEP_LAST`: how much of the run the recording keeps.
    pub keep_last_ns: Option<u64>,
    pub saving: Saving,
    /// `TRACY_OPENCL_APPLY`: a file of `tune`, whose work-group sizes take the place of the program's.
    pub apply: Option<PathBuf>,
    /// `TRACY_OPENCL_AFTER` and `TRACY_OPENCL_FOR`: the stretch that the log and the timeline cover.
    pub window: Window,
    /// `TRACY_OPENCL_KERNELS`: time only these kernels, and no other command.
    pub kernels: Option<KernelFilter>,
    /// `TRACY_OPENCL_SAMPLE`: time one command in this many.
    pub sample: NonZeroU32,
    /// `TRACY_OPENCL_OVERHEAD`: how many millionths tracing may add to the run. It takes the place of `sample`.
    pub budget_ppm: Option<NonZeroU32>,
    /// `TRACY_OPENCL_STACKS`: record where each enqueue, wait, build, creation and failed call is made.
    pub stacks: bool,
    pub boundary: Boundary,
    /// `TRACY_OPENCL_HASH_TRANSFERS`: hash what is uploaded and read back.
    pub hash_transfers: bool,
    /// `TRACY_OPENCL_METRICS`: sample the devices' own counters.
    pub metrics: bool,
    /// `TRACY_OPENCL_ALL`: print every row of the summary.
    pub all: bool,
    /// `TRACY_OPENCL_QUIET`: print no summary on stderr.
    pub quiet: bool,
    /// `TRACY_OPENCL_RUN`, which only the launcher sets: its private folder.
    pub run: Option<PathBuf>,
    /// `TRACY_OPENCL_READER`: the `tracy-opencl` program, if it is not where it was installed with the layer.
    pub reader: Option<PathBuf>,
}

/// Where the log goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LogTarget {
    /// Written `-`.
    Stderr,
    /// A file for each process.
    File(FilePattern),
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
            keep_last_ns: None,
            saving: Saving::default(),
            apply: None,
            window: Window::default(),
            kernels: None,
            sample: NonZeroU32::MIN,
            budget_ppm: None,
            stacks: false,
            boundary: Boundary::default(),
            hash_transfers: false,
            metrics: false,
            all: false,
            quiet: false,
            run: None,
            reader: None,
        }
    }
}

impl Settings {
    /// Reads this process's environment. A bad value gives an error and its default; an empty one is unset.
    pub fn from_env() -> (Self, Vec<String>) {
        Self::from_variables(|name| std::env::var_os(name))
    }

    /// Like [`from_env`](Self::from_env), from any source.
    pub fn from_variables(lookup: impl Fn(&str) -> Option<OsString>) -> (Self, Vec<String>) {
        let (mut settings, mut errors) = (Self::default(), Vec::new());
        for (variable, _) in Self::default().to_variables() {
            if let Some(value) = lookup(variable).filter(|value| !value.is_empty())
                && let Err(cause) = settings.set(variable, &value)
            {
                let value = value.to_string_lossy();
                errors.push(format!("{variable}=\"{}\": {cause}", escape(&value)));
            }
        }
        (settings, errors)
    }

    fn set(&mut self, variable: &str, value: &OsStr) -> Result<(), String> {
        let text = &*value.to_string_lossy();
        match variable {
            PORT => self.port = parse::port(text)?,
            LISTEN => self.listen = parse::address(text)?,
            LIVE => self.live = parse::switch(text)?,
            JOIN => self.join = parse::switch(text)?,
            WAIT => self.wait = Some(parse::duration(text)?).filter(|wait| !wait.is_zero()),
            VIEWER_BUFFER => self.viewer_buffer = Some(parse::count(text)?),
            SUMMARY => self.summary = Some(FilePattern::parse(value)?),
            LOG => self.log = Some(LogTarget::parse(value)?),
            TIMELINE => self.timeline = Some(FilePattern::parse(value)?),
            RECORD => self.record = Some(value.into()),
            KEEP_LAST => self.keep_last_ns = Some(parse::length(text)?),
            SAVE_LAUNCHES => self.saving.folder = Some(value.into()),
            LAUNCH => self.saving.launches = Some(text.parse()?),
            SAVE_LIMIT => self.saving.limit_mb = Some(parse::count(text)?),
            APPLY => self.apply = Some(value.into()),
            AFTER => self.window.after_ns = parse::nanoseconds(text)?,
            FOR => self.window.for_ns = Some(parse::nanoseconds(text)?),
            KERNELS => self.kernels = Some(text.parse()?),
            SAMPLE => self.sample = parse::count(text)?,
            OVERHEAD => self.budget_ppm = Some(parse::budget(text)?),
            STACKS => self.stacks = parse::switch(text)?,
            SKIP => self.boundary.skip = Some(text.parse()?),
            FOCUS => self.boundary.focus = Some(text.parse()?),
            HASH_TRANSFERS => self.hash_transfers = parse::switch(text)?,
            METRICS => self.metrics = parse::switch(text)?,
            ALL => self.all = parse::switch(text)?,
            QUIET => self.quiet = parse::switch(text)?,
            RUN => self.run = Some(value.into()),
            READER => self.reader = Some(value.into()),
            _ => {}
        }
        Ok(())
    }

    pub fn header(&self, process: Process) -> Header {
        let is_sampled = self.sample.get() > 1 || self.budget_ppm.is_some();
        Header {
            process,
            sample: self.budget_ppm.map_or(self.sample.get(), |_| 1),
            budget_ppm: self.budget_ppm.map_or(0, NonZeroU32::get),
            kernels: self.kernels.as_ref().map(ToString::to_string),
            has_arguments: !(is_sampled && self.allows_counting()),
        }
    }

    /// Whether a sample may do with counting most calls, since nothing that was asked for needs each one.
    pub fn allows_counting(&self) -> bool {
        let stores_calls = self.record.is_some() || self.log.is_some() || self.timeline.is_some();
        let handles_launches = self.saving.folder.is_some() || self.apply.is_some();
        !(stores_calls || self.stacks || self.hash_transfers || handles_launches)
    }

    /// The same in all processes that one command started on this host.
    pub fn run_name(&self) -> String {
        if let Some(name) = self.run.as_ref().and_then(|run| run.file_name()) {
            return name.to_string_lossy().into_owned();
        }
        let start = os::RunStart::find(std::process::id(), &FILE_VARIABLES);
        start.map(|start| start.id).unwrap_or_default()
    }

    /// Every variable, with the value to give it, or `None` to remove it.
    pub fn to_variables(&self) -> Vec<(&'static str, Option<OsString>)> {
        fn text(value: Option<impl ToString>) -> Option<OsString> {
            value.map(|value| value.to_string().into())
        }
        let switch = |is_on: bool| text(is_on.then_some(1));
        let seconds = |ns: u64| format!("{}.{:09}", ns / 1_000_000_000, ns % 1_000_000_000).into();
        let percent = |ppm: NonZeroU32| format!("{}%", f64::from(ppm.get()) / 1e4).into();
        let path = |pattern: &FilePattern| pattern.as_os_str().to_owned();
        let log = |log: &LogTarget| log.file().map_or("-".into(), path);
        let Window { after_ns, for_ns } = self.window;
        vec![
            (PORT, text(Some(self.port))),
            (LISTEN, text(Some(self.listen))),
            (LIVE, text((!self.live).then_some(0))),
            (JOIN, switch(self.join)),
            (WAIT, self.wait.map(|wait| seconds(wait.as_nanos() as u64))),
            (VIEWER_BUFFER, text(self.viewer_buffer)),
            (SUMMARY, self.summary.as_ref().map(path)),
            (LOG, self.log.as_ref().map(log)),
            (TIMELINE, self.timeline.as_ref().map(path)),
            (RECORD, self.record.clone().map(OsString::from)),
            (KEEP_LAST, self.keep_last_ns.map(seconds)),
            (SAVE_LAUNCHES, self.saving.folder.clone().map(Into::into)),
            (LAUNCH, text(self.saving.launches.as_ref())),
            (SAVE_LIMIT, text(self.saving.limit_mb)),
            (APPLY, self.apply.clone().map(Into::into)),
            (AFTER, (after_ns > 0).then(|| seconds(after_ns))),
            (FOR, for_ns.map(seconds)),
            (KERNELS, text(self.kernels.as_ref())),
            (SAMPLE, text((self.sample.get() > 1).then_some(self.sample))),
            (OVERHEAD, self.budget_ppm.map(percent)),
            (STACKS, switch(self.stacks)),
            (SKIP, text(self.boundary.skip.as_ref())),
            (FOCUS, text(self.boundary.focus.as_ref())),
            (HASH_TRANSFERS, switch(self.hash_transfers)),
            (METRICS, switch(self.metrics)),
            (ALL, switch(self.all)),
            (QUIET, switch(self.quiet)),
            (RUN, self.run.clone().map(OsString::from)),
            (READER, self.reader.clone().map(OsString::from)),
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

    pub fn file(&self) -> Option<&FilePattern> {
        match self {
            Self::Stderr => None,
            Self::File(pattern) => Some(pattern),
        }
    }
}
