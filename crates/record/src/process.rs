//! Whose records they are.

use std::fmt::{self, Display, Formatter};

use crate::text::escape;
use crate::time::HostTime;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Process {
    pub hostname: String,
    pub pid: u32,
    /// The MPI or Slurm rank.
    pub rank: Option<u32>,
    /// The executable's file name.
    pub program: String,
    /// The script or module that it runs, if that executable is Python.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub script: Option<String>,
}

impl Process {
    /// Tells it from the others of a run.
    pub fn label(&self) -> String {
        match self.rank {
            Some(rank) => format!("rank {rank}"),
            None => format!("pid {} on {}", self.pid, self.hostname),
        }
    }

    /// Its file in a recording's folder. A process that calls `exec` keeps its id, so further files are numbered.
    pub fn recording_name(&self, number: u64) -> String {
        let (host, pid) = (self.hostname.replace('/', "_"), self.pid);
        match number {
            ..=1 => format!("{host}-{pid}.tclrec"),
            _ => format!("{host}-{pid}-{number}.tclrec"),
        }
    }

    /// What its user calls it.
    pub fn title(&self) -> &str {
        self.script.as_ref().unwrap_or(&self.program)
    }
}

/// `ffmpeg (pid 12 on node3, rank 2)`, escaped.
impl Display for Process {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (program, hostname) = (escape(self.title()), escape(&self.hostname));
        write!(out, "{program} (pid {} on {hostname}", self.pid)?;
        if let Some(rank) = self.rank {
            write!(out, ", rank {rank}")?;
        }
        out.write_str(")")
    }
}

/// What every output says of a process: who it is, and which of its commands were timed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Header {
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub process: Process,
    /// Above 1, one command in this many.
    #[cfg_attr(feature = "serde", serde(default))]
    pub sample: u32,
    /// The `--kernels` patterns.
    pub kernels: Option<String>,
    /// Above 0, how many millionths `--overhead` lets tracing add to the run.
    #[cfg_attr(feature = "serde", serde(default))]
    pub budget_ppm: u32,
    /// Every launch, every memory argument and every wait list has a record.
    #[cfg_attr(feature = "serde", serde(default))]
    pub has_arguments: bool,
}

impl Header {
    #[inline]
    pub fn is_sampled(&self) -> bool {
        self.sample > 1 || self.budget_ppm > 0
    }

    /// Says which commands are timed, unless all are.
    pub fn selection(&self) -> Option<String> {
        let sample = self.is_sampled().then(|| match self.budget_ppm {
            0 => format!("sampled 1 in {}", self.sample),
            _ => "short commands sampled".into(),
        });
        let is_filtered = self.kernels.is_some();
        let kernels = is_filtered.then(|| "selected kernels only".into());
        let parts: Vec<String> = sample.into_iter().chain(kernels).collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

/// What a thread has used since it started. It comes before or after a call, at most once a millisecond.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub at: HostTime,
    /// Its time on a processor.
    pub running_ns: u64,
    /// How often it has given up the processor of its own accord.
    pub sleeps: u64,
}
