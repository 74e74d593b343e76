//! Who is writing: the facts that file names and summaries carry.

use serde::{Deserialize, Serialize};

/// Rank and job size, by launcher. MPI's own come first, since an `mpirun` inside a Slurm job inherits Slurm's.
const RANK_VARIABLES: [(&str, &str); 4] = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("PMIX_RANK", "SLURM_STEP_NUM_TASKS"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
];

/// A traced process.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Process {
    /// The machine's name.
    pub hostname: String,
    /// The process id.
    pub pid: u32,
    /// The MPI or Slurm rank, if the process has one.
    pub rank: Option<u32>,
    /// The executable's file name.
    pub program: String,
}

impl Process {
    /// The calling process.
    pub fn current() -> Self {
        let executable = std::env::current_exe().unwrap_or_default();
        Self {
            hostname: nix::unistd::gethostname()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            pid: std::process::id(),
            rank: rank_and_size().map(|(rank, _)| rank),
            program: executable
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
        }
    }

    /// Whether the calling process is one of several ranks.
    pub fn has_sibling_ranks() -> bool {
        rank_and_size().is_some_and(|(rank, size)| rank > 0 || size.is_some_and(|size| size > 1))
    }
}

fn rank_and_size() -> Option<(u32, Option<u32>)> {
    let number = |name| std::env::var(name).ok()?.parse().ok();
    RANK_VARIABLES
        .iter()
        .find_map(|&(rank, size)| Some((number(rank)?, number(size))))
}

/// `ffmpeg (pid 12 on node3, rank 2)`, escaped.
impl std::fmt::Display for Process {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (program, hostname) = (crate::escape(&self.program), crate::escape(&self.hostname));
        write!(out, "{program} (pid {} on {hostname}", self.pid)?;
        if let Some(rank) = self.rank {
            write!(out, ", rank {rank}")?;
        }
        out.write_str(")")
    }
}
