//! The command line.

use std::path::PathBuf;

use clap::{Parser, value_parser};
use glob::Pattern;

use crate::variant::Tracer;

/// Compares the cost of ways to profile OpenCL, on the first device of the first platform.
///
/// Each process alternates short blocks of untraced, floor and traced launches. The first two call
/// the driver directly, past any tracer. A cost is the difference between neighbouring blocks.
#[derive(Parser)]
pub struct Settings {
    /// What `make bench-programs` built [default: this program's folder]
    pub folder: Option<PathBuf>,

    /// Globs for: tiny-1, tiny-100, tiny-10000, 1ms-1, 1ms-10 (launches per wait), threads-2,
    /// threads-4, threads-8 (each as tiny-100), mixed, inactive, no-viewer, collect-100,
    /// collect-30000, start, whole-tiny-1, whole-tiny-100, whole-mixed, whole-1ms,
    /// real-clpeak, real-clblast, real-clfft, real-ffmpeg, real-pyopencl, real-opencv
    #[arg(long, value_delimiter = ',', default_value = "*")]
    workloads: Vec<Pattern>,

    /// Globs for: no-event, floor, tracy, cpp, rust, live, summary, sample (with no live view),
    /// sample-live, overhead, record, stacks, idle-client, and the tracers' names
    #[arg(long, value_delimiter = ',', default_value = "*")]
    variants: Vec<Pattern>,

    /// Another tracer, as a command prefix. A NAME that ends in "timeline" is a peer of the live
    /// launcher, and one that ends in "timing" of the summary and of --record
    #[arg(long = "tracer", value_name = "NAME=COMMAND")]
    pub tracers: Vec<Tracer>,

    /// Processes for each workload and variant
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u16).range(1..))]
    pub rounds: u16,

    /// How long each process measures, if its fewest blocks take no longer
    #[arg(long, default_value_t = 500)]
    pub milliseconds: u32,

    /// Use the scripted driver, which does nothing. The loader must honour OCL_ICD_VENDORS
    #[arg(long)]
    pub scripted: bool,

    /// Relay the launch workloads to this Tracy capture server
    #[arg(long, value_name = "PROGRAM")]
    pub server: Option<PathBuf>,
}

impl Settings {
    pub fn wants_workload(&self, name: &str) -> bool {
        self.workloads.iter().any(|glob| glob.matches(name))
    }

    pub fn wants_variant(&self, name: &str) -> bool {
        self.variants.iter().any(|glob| glob.matches(name))
    }
}
