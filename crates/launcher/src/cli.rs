//! The command line.

use std::ffi::OsString;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use settings::{Boundary, FilePattern, FrameFilter, KernelFilter, Launches, LogTarget, parse};

/// The Tracy version that the layer's client speaks.
pub const VIEWER: &str = if cfg!(feature = "tracy-0-13-1") {
    "0.13.1"
} else if cfg!(feature = "tracy-0-14") {
    "0.14"
} else {
    "0.15"
};

/// Trace any OpenCL program, live in Tracy or into files, without changing it.
#[derive(Parser)]
#[command(name = "tracy-opencl", version = format!("{} (needs a Tracy {VIEWER} viewer)", env!("CARGO_PKG_VERSION")))]
pub struct Cli {
    #[command(subcommand)]
    pub action: Action,
}

#[derive(Subcommand)]
pub enum Action {
    /// Run a program and trace its OpenCL calls and commands
    #[command(
        after_help = "In file names %p is the process id, %h the host and %r the MPI rank.\n\
                            A TIME is such as 30, 1.5s, 200ms or 2m."
    )]
    Run(Box<RunOptions>),
    /// Report on recordings or stored summaries, with the spread across ranks and devices
    #[command(after_help = "A TIME is such as 30, 1.5s, 200ms or 2m.")]
    Report(Box<ReportOptions>),
    /// Show what changed between two runs, or two sets of repeated runs
    #[command(
        after_help = "Each side is a summary, a recording, or a folder of them with one for each run.\n\
                            The exit status is 1 if --fail-above finds a slowdown, and 2 on an error."
    )]
    Compare(CompareOptions),
    /// Find faster work-group sizes for a program's kernels, by measuring them
    #[command(after_help = "The program runs several times, with no input.\n\
                            A TIME is such as 30, 1.5s, 200ms or 2m.")]
    Tune(TuneOptions),
    /// Run a saved launch alone, time it, and check its outputs
    #[command(
        after_help = "The exit status is 0 if the outputs match the saved ones, 1 if they do not, and 2 on an error."
    )]
    Replay(ReplayOptions),
    /// Count what each line of a kernel does, and find what slows it and where it leaves its buffers
    #[command(after_help = "It needs clang. A program runs twice, with no input.\n\
                            The exit status is 1 if a kernel leaves its buffers, and 2 on an error or if no kernel could be inspected.")]
    Inspect(InspectOptions),
    /// The half of `replay` that touches OpenCL, in a process of its own
    #[command(hide = true)]
    ReplayChild,
    /// Check that tracing works on this machine
    Doctor,
    /// The half of `doctor` that touches OpenCL, in a process of its own
    #[command(hide = true)]
    Probe,
    /// Writes the shim's files, for an installation
    #[command(hide = true)]
    WriteShim { folder: PathBuf },
    /// Cleans up after a `run` that was killed
    #[command(hide = true)]
    Watchdog { folder: PathBuf },
    /// Makes the outputs of one traced process, whose layer starts it
    #[command(hide = true, name = settings::READ_COMMAND)]
    Read { channel: i32 },
    /// Measures what a driver takes for an event, in a process of its own
    #[command(hide = true)]
    EventCost {
        platform: String,
        device: String,
        uuid: String,
    },
}

#[derive(Args)]
pub struct RunOptions {
    /// Each process listens on the first free port from N upward [default: 8086]
    #[arg(long, value_name = "N", value_parser = parse::port)]
    pub port: Option<u16>,
    /// The address to listen on; whoever reaches it can read the trace [default: 127.0.0.1]
    #[arg(long, value_name = "ADDR", value_parser = parse::address)]
    pub listen: Option<IpAddr>,
    /// Start no Tracy client
    #[arg(long, conflicts_with_all = ["port", "listen", "wait", "capture", "join"])]
    pub no_live: bool,
    /// Send everything to the program's own Tracy client, and start none
    #[arg(long)]
    pub join: bool,
    /// Hold the program until a viewer connects, for at most SECONDS [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = parse::duration, num_args = 0..=1, require_equals = true)]
    pub wait: Option<Option<Duration>>,
    /// How many megabytes may wait for a slow viewer, before calls and then commands are left out [default: 256]
    #[arg(long, value_name = "MB", value_parser = parse::count)]
    pub viewer_buffer: Option<NonZeroU32>,
    /// Save each process's trace with tracy-capture or iree-tracy-capture; implies --wait
    #[arg(long, value_name = "FILE.tracy", value_parser = file_pattern())]
    pub capture: Option<FilePattern>,
    /// Store each process's summary
    #[arg(long, value_name = "FILE.json", value_parser = file_pattern())]
    pub summary: Option<FilePattern>,
    /// Write one page of all processes, which any browser opens
    #[arg(long, value_name = "FILE", value_parser = file_pattern())]
    pub html: Option<FilePattern>,
    /// Write a line for each call, to FILE or to stderr
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    #[arg(value_parser = OsStringValueParser::new().try_map(LogTarget::parse))]
    pub log: Option<LogTarget>,
    /// Write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE", value_parser = file_pattern())]
    pub timeline: Option<FilePattern>,
    /// Store every call and command in this folder, for `report`
    #[arg(long, value_name = "DIR")]
    pub record: Option<PathBuf>,
    /// Keep only about this much of the run's end in the recording, so that it takes bounded space
    #[arg(long, value_name = "TIME", value_parser = parse::length)]
    pub keep_last: Option<u64>,
    /// Launch kernels with the work-group sizes that `tune` has found
    #[arg(long, value_name = "FILE.json")]
    pub apply: Option<PathBuf>,
    /// Save each kernel's first launch in this folder, for `replay`
    #[arg(long, value_name = "DIR")]
    pub save_launches: Option<PathBuf>,
    /// Save the Nth launch of each kernel instead, or those of a list such as blur:17,edges:3
    #[arg(long, value_name = "N")]
    pub launch: Option<Launches>,
    /// How many megabytes of launches each process may save [default: 8000]
    #[arg(long, value_name = "MB", value_parser = parse::count)]
    pub save_limit: Option<NonZeroU32>,
    /// Start the log and the timeline this long after the first OpenCL call
    #[arg(long, value_name = "TIME", value_parser = parse::nanoseconds)]
    pub after: Option<u64>,
    /// Stop the log and the timeline this long after they start
    #[arg(long = "for", value_name = "TIME", value_parser = parse::nanoseconds)]
    pub length: Option<u64>,
    /// Time and save only the kernels that match these comma-separated globs
    #[arg(long, value_name = "PATTERN")]
    pub kernels: Option<KernelFilter>,
    /// Time one command in N and estimate the totals
    #[arg(long, value_name = "N", value_parser = parse::count)]
    pub sample: Option<NonZeroU32>,
    /// Add at most this much to the run: time every command that is long enough, and sample the rest
    #[arg(long, value_name = "PERCENT", value_parser = parse::budget, conflicts_with = "sample")]
    pub overhead: Option<NonZeroU32>,
    /// Record the call stack of every enqueue, wait, build, allocation and failed call, to show the lines at fault, and sample the host's own code
    #[arg(long)]
    pub stacks: bool,
    #[command(flatten)]
    pub sites: SiteOptions,
    /// Hash what is uploaded and read back, to find bytes that the device already has
    #[arg(long)]
    pub hash_transfers: bool,
    /// Sample the device's own counters, such as its use, clocks and power
    #[arg(long)]
    pub metrics: bool,
    /// Print every row of the summary
    #[arg(long)]
    pub all: bool,
    /// Print no summary on stderr
    #[arg(long)]
    pub quiet: bool,
    /// The program to trace
    #[arg(value_names = ["PROGRAM", "ARGS"], required = true, trailing_var_arg = true, num_args = 1..)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct ReportOptions {
    /// Store the summary, merged if there are several processes
    #[arg(long, value_name = "FILE.json", value_parser = file_pattern())]
    pub summary: Option<FilePattern>,
    /// Write one page of all processes, which any browser opens
    #[arg(long, value_name = "FILE", value_parser = file_pattern())]
    pub html: Option<FilePattern>,
    /// Print every row
    #[arg(long)]
    pub all: bool,
    /// Write a line for each call, to a FILE for each process or to stderr
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    #[arg(value_parser = OsStringValueParser::new().try_map(LogTarget::parse))]
    pub log: Option<LogTarget>,
    /// Write one timeline of all processes, which Perfetto opens
    #[arg(long, value_name = "FILE", value_parser = file_pattern())]
    pub timeline: Option<FilePattern>,
    /// Play all processes back to a Tracy viewer, as one trace, and end when it has everything
    #[arg(long)]
    pub serve: bool,
    /// The port to listen on [default: the first free one from 8086]
    #[arg(long, value_name = "N", value_parser = parse::port, requires = "serve")]
    pub port: Option<u16>,
    /// The address to listen on; whoever reaches it can read the trace [default: 127.0.0.1]
    #[arg(long, value_name = "ADDR", value_parser = parse::address, requires = "serve")]
    pub listen: Option<IpAddr>,
    /// Save that trace with tracy-capture or iree-tracy-capture
    #[arg(long, value_name = "FILE.tracy", value_parser = file_pattern())]
    pub capture: Option<FilePattern>,
    /// Leave out calls until this long after the run's first, with their commands
    #[arg(long, value_name = "TIME", value_parser = parse::nanoseconds)]
    pub after: Option<u64>,
    /// Leave out calls from this long after that on
    #[arg(long = "for", value_name = "TIME", value_parser = parse::nanoseconds)]
    pub length: Option<u64>,
    /// Leave out calls that were made outside the program's zones of this name
    #[arg(long, value_name = "NAME")]
    pub zone: Option<String>,
    #[command(flatten)]
    pub sites: SiteOptions,
    /// Folders of `run --record`, files from them, or files of `run --summary`
    #[arg(required = true, value_name = "STORED")]
    pub inputs: Vec<PathBuf>,
}

#[derive(Args)]
pub struct SiteOptions {
    /// Name the callers of the functions and files that match these comma-separated globs, and not those themselves
    #[arg(long, value_name = "PATTERN")]
    skip: Option<FrameFilter>,
    /// Name the innermost function or file that matches these globs, even inside a library
    #[arg(long, value_name = "PATTERN")]
    focus: Option<FrameFilter>,
}

impl SiteOptions {
    /// What is not given stays as in `inherited`.
    pub fn boundary(&self, inherited: Boundary) -> Boundary {
        Boundary {
            skip: self.skip.clone().or(inherited.skip),
            focus: self.focus.clone().or(inherited.focus),
        }
    }
}

#[derive(Args)]
pub struct CompareOptions {
    /// Exit with 1 if the run, the device or a command got slower by more than this, beyond the noise
    #[arg(long, value_name = "PERCENT", value_parser = parse::percent)]
    pub fail_above: Option<f64>,
    /// Write the comparison as Markdown, to FILE or in place of the tables
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    pub markdown: Option<PathBuf>,
    /// Write the comparison as a page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Show every row
    #[arg(long)]
    pub all: bool,
    /// Before the change
    pub base: PathBuf,
    /// After the change
    pub new: PathBuf,
}

#[derive(Args)]
pub struct TuneOptions {
    /// Where to write the sizes, for `run --apply`
    #[arg(long, value_name = "FILE.json", default_value = "tuned.json")]
    pub output: PathBuf,
    /// End within this time, and stop each run of the program after a sixth of it [default: about a minute, and no run is stopped]
    #[arg(long, value_name = "TIME", value_parser = parse::duration)]
    pub time_limit: Option<Duration>,
    /// Let floating-point outputs be off by this share, such as 1e-5, and try fast maths too
    #[arg(long, value_name = "SHARE", value_parser = tolerance)]
    pub tolerance: Option<f64>,
    /// The program to tune
    #[arg(value_names = ["PROGRAM", "ARGS"], required = true, trailing_var_arg = true, num_args = 1..)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct ReplayOptions {
    /// Compare with this source in the place of the saved one
    #[arg(long, value_name = "FILE")]
    pub source: Option<PathBuf>,
    /// Compare with these build options in the place of the saved ones
    #[arg(long, allow_hyphen_values = true)]
    pub options: Option<String>,
    /// Compare with this local size, such as 64 or 16x16, or with `auto` for the driver's choice
    #[arg(long, value_name = "SIZE", value_parser = local_size)]
    pub local: Option<LocalSize>,
    /// Run on this device: its number, or a part of its name or its platform's
    #[arg(long)]
    pub device: Option<String>,
    /// How far a floating-point output may be off, as a share of its size, such as 1e-5
    #[arg(long, value_name = "SHARE", default_value = "0", value_parser = tolerance)]
    pub tolerance: f64,
    /// Compare buffers of char, uchar or an unknown type as numbers of this type
    #[arg(long = "as", value_name = "TYPE")]
    pub element: Option<saved::Element>,
    /// Launch it through CUDA's driver, so that Nsight Compute sees it: ncu tracy-opencl replay --cuda FOLDER
    #[arg(long)]
    pub cuda: bool,
    /// How many launches to time [default: up to 100, in about a second; with --cuda only the one that is checked]
    #[arg(long, value_name = "N", value_parser = parse::count)]
    pub repeats: Option<NonZeroU32>,
    /// Give up on a build or a launch that takes longer than this
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = parse::duration)]
    pub timeout: Duration,
    /// One of the folders that `run --save-launches` has made
    pub folder: PathBuf,
}

#[derive(Args)]
pub struct InspectOptions {
    /// Write all figures as JSON
    #[arg(long, value_name = "FILE.json")]
    pub json: Option<PathBuf>,
    /// Write a page with a roofline, and each kernel's source beside its figures
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Print every line
    #[arg(long)]
    pub all: bool,
    /// Keep the program's launches in this folder, for `replay`
    #[arg(long, value_name = "DIR", conflicts_with = "folders")]
    pub save_launches: Option<PathBuf>,
    /// Inspect this source in the place of the saved one
    #[arg(long, value_name = "FILE", conflicts_with = "command")]
    pub source: Option<PathBuf>,
    /// Use this local size, such as 64 or 16x16, or `auto` for the driver's choice
    #[arg(long, value_name = "SIZE", value_parser = local_size, conflicts_with = "command")]
    pub local: Option<LocalSize>,
    /// Run on this device: its number, or a part of its name or its platform's
    #[arg(long)]
    pub device: Option<String>,
    /// How far a floating-point output of the rewritten kernel may be off, as a share of its size
    #[arg(long, value_name = "SHARE", default_value = "1e-5", value_parser = tolerance)]
    pub tolerance: f64,
    /// Give up on a build or a launch that takes longer than this
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = parse::duration)]
    pub timeout: Duration,
    /// Measure the device's peaks again, in the place of those that were kept
    #[arg(long)]
    pub measure_peaks: bool,
    /// Saved launches, or folders of them
    #[arg(value_name = "FOLDER", required_unless_present = "command")]
    pub folders: Vec<PathBuf>,
    /// A program, to inspect the kernels that take most of its time
    #[arg(value_names = ["PROGRAM", "ARGS"], last = true, num_args = 1.., conflicts_with = "folders")]
    pub command: Vec<OsString>,
}

/// Empty for the driver's choice.
#[derive(Clone)]
pub struct LocalSize(pub Vec<u64>);

fn local_size(text: &str) -> Result<LocalSize, &'static str> {
    let size = |size: &str| size.trim().parse().ok().filter(|&size| size > 0);
    let sizes = match text {
        "auto" => Some(Vec::new()),
        _ => text.split(['x', ',']).map(size).collect(),
    };
    sizes
        .map(LocalSize)
        .ok_or("expected a size such as 64 or 16x16, or auto")
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    let share = text
        .parse()
        .ok()
        .or_else(|| Some(text.strip_suffix('%')?.parse::<f64>().ok()? / 100.0));
    let share = share.filter(|share| (0.0..f64::INFINITY).contains(share));
    share.ok_or("expected a share such as 1e-5 or 0.1%")
}

fn file_pattern() -> impl TypedValueParser<Value = FilePattern> {
    OsStringValueParser::new().try_map(FilePattern::parse)
}
