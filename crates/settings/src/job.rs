//! The calling process, and its place in an MPI or Slurm job.

use std::path::Path;

use record::Process;

/// Rank and job size, by launcher. MPI's own come first, since an `mpirun` inside a Slurm job inherits Slurm's.
const RANK_VARIABLES: [(&str, &str); 7] = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("PALS_RANKID", "PMI_SIZE"),
    ("PMIX_RANK", "SLURM_STEP_NUM_TASKS"),
    ("PMI_ID", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
];
/// All ranks of a job agree on these, and another job is unlikely to.
const NAME_VARIABLES: [&str; 5] = [
    "PALS_APID",
    "PMIX_NAMESPACE",
    "PMI_JOBID",
    "SLURM_JOB_ID",
    "SLURM_STEP_ID",
];

pub fn this_process() -> Process {
    let program = file_name(&std::env::current_exe().unwrap_or_default());
    // A spawned worker is named after the script that started it.
    let starts_worker = |word: &String| word.starts_with("from multiprocessing.");
    let script = || {
        let arguments = os::arguments_upward().find(|its| !its.iter().any(starts_worker))?;
        script_among(arguments.into_iter())
    };
    Process {
        hostname: os::hostname(),
        pid: std::process::id(),
        rank: rank_and_size().map(|(rank, _)| rank),
        script: program.starts_with("python").then(script).flatten(),
        program,
    }
}

fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

/// The script or module among Python's arguments.
fn script_among(mut arguments: impl Iterator<Item = String>) -> Option<String> {
    loop {
        let word = arguments.next()?;
        let Some(flags) = word.strip_prefix('-') else {
            return Some(file_name(word.as_ref()));
        };
        // These take a value, in the same word or the next.
        let with_value = flags.find(['c', 'm', 'W', 'X']);
        let Some(at) = with_value.filter(|_| !flags.starts_with('-')) else {
            (!flags.is_empty()).then_some(())?;
            continue;
        };
        let value = Some(flags[at + 1..].to_owned())
            .filter(|value| !value.is_empty())
            .or_else(|| arguments.next());
        match &flags[at..=at] {
            "m" => return value,
            "c" => return None,
            _ => {}
        }
    }
}

pub fn has_sibling_ranks() -> bool {
    rank_and_size().is_some_and(|(rank, size)| rank > 0 || size.is_some_and(|size| size > 1))
}

/// Tells the job from others, as far as its launcher does.
pub fn name() -> String {
    let size = rank_and_size().and_then(|(_, size)| size).unwrap_or(0);
    let names = NAME_VARIABLES.map(|name| std::env::var(name).unwrap_or_default());
    format!("{size}/{}", names.join("/"))
}

fn rank_and_size() -> Option<(u32, Option<u32>)> {
    let number = |name| std::env::var(name).ok()?.parse().ok();
    let read = |(rank, size)| Some((number(rank)?, number(size)));
    RANK_VARIABLES.into_iter().find_map(read)
}
