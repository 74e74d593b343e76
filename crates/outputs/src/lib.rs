//! What the loader layer and the launcher share: settings, output files, the summary and the timeline.
//!
//! This code runs inside other people's programs, so it never panics and prints only through
//! [`say`], which survives a closed stderr. None of it may be used in a forked child.
//!
//! The layer's side, in order:
//!
//! ```no_run
//! use tracy_opencl_outputs::{Process, Reporter, Settings, Sink, Summary, say, timeline};
//!
//! tracy_opencl_outputs::layer_list::restore(); // in every clInitLayer
//! let (settings, errors) = Settings::from_env();
//! errors.iter().for_each(say);
//! let process = Process::current();
//! let reporter = Reporter::start(&settings, &process, Some(8086));
//! let log = Sink::log(&settings, &process);
//! let timeline = timeline::Timeline::open(&settings, &process);
//!
//! let mut summary = Summary::new(&process, &settings);
//! reporter.checkpoint(&summary); // a few times a second
//!
//! summary.complete = true;
//! reporter.finish(&summary); // at exit
//! ```

#![deny(missing_docs, clippy::print_stderr, clippy::print_stdout)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod claim;
mod distribution;
mod file_pattern;
mod held_file;
mod kernel_filter;
pub mod layer_list;
mod os;
mod process;
mod reporter;
pub mod run_folder;
mod run_start;
pub mod settings;
mod sink;
pub mod summary;
pub mod text;
pub mod timeline;

pub use claim::{ClaimError, ClaimedFile, is_stream};
pub use distribution::Distribution;
pub use file_pattern::FilePattern;
pub use kernel_filter::KernelFilter;
pub use process::Process;
pub use reporter::Reporter;
pub use settings::Settings;
pub use sink::{Sink, say, write_stderr};
pub use summary::Summary;
pub use text::escape;
