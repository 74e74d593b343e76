//! Looks at another process of the same user, and never stops or signals it.
//!
//! Nothing here attaches with `ptrace`. Its stop makes `epoll_wait` fail and a long `write` come up
//! short, and locks a debugger out.

mod snapshots;
mod thread;

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use snapshots::{Snapshot, Snapshots};
pub use thread::{State, Thread};

use crate::unix::process::text_from_bytes;

/// What an unwinder starts from. Those that the system does not tell are missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    pub instruction: u64,
    pub stack: u64,
    pub frame: Option<u64>,
    pub link: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Mapping {
    pub addresses: Range<u64>,
    pub is_code: bool,
    pub offset: u64,
    /// Of its file, or a name such as `[stack]`.
    pub path: PathBuf,
}

#[derive(Debug)]
pub struct Process {
    pub id: u32,
    /// It stays that of this program, also if another comes to have the id.
    memory: File,
    threads: File,
}

impl Process {
    pub fn open(id: u32) -> io::Result<Self> {
        if fs::read_link("/proc/self")? != Path::new(&std::process::id().to_string()) {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(Self {
            id,
            memory: File::open(format!("/proc/{id}/mem"))?,
            threads: File::open(format!("/proc/{id}/task"))?,
        })
    }

    /// False unless all of it could be read.
    pub fn read(&self, address: u64, to: &mut [u8]) -> bool {
        self.memory.read_exact_at(to, address).is_ok()
    }

    /// Ascending.
    pub fn mappings(&self) -> Vec<Mapping> {
        let text = fs::read(format!("/proc/{}/maps", self.id)).unwrap_or_default();
        let lines = text.split(|&byte| byte == b'\n');
        lines.filter_map(mapping).collect()
    }

    /// It changes with the number of threads, and is far cheaper than their list.
    pub fn thread_count(&self) -> u64 {
        self.threads.metadata().map_or(0, |folder| folder.nlink())
    }

    pub fn thread_ids(&self) -> Vec<u32> {
        let entries = fs::read_dir(format!("/proc/{}/task", self.id));
        let names = (entries.into_iter().flatten().flatten()).map(|entry| entry.file_name());
        Vec::from_iter(names.filter_map(|name| name.to_str()?.parse().ok()))
    }
}

fn mapping(line: &[u8]) -> Option<Mapping> {
    let fields = Vec::from_iter(line.splitn(6, |&byte| byte == b' '));
    let &[addresses, rights, offset, _, _, path] = &fields[..] else {
        return None;
    };
    let number = |text| u64::from_str_radix(text, 16).ok();
    let (start, end) = str::from_utf8(addresses).ok()?.split_once('-')?;
    let path = path.trim_ascii_start();
    let path = path.strip_suffix(b" (deleted)").unwrap_or(path);
    Some(Mapping {
        addresses: number(start)?..number(end)?,
        is_code: rights.contains(&b'x'),
        offset: number(str::from_utf8(offset).ok()?)?,
        path: text_from_bytes(path.into()).into(),
    })
}

/// Why [`Process::open`] has failed, and what the user can do about it.
pub fn explain_closed_process(error: &io::Error) -> String {
    match (error.kind(), setting("yama/ptrace_scope")) {
        (io::ErrorKind::NotFound, _) => "/proc does not show it. Mount /proc".into(),
        (_, Some(scope @ 2..)) => format!(
            "kernel.yama.ptrace_scope is {scope}. Use `sudo sysctl kernel.yama.ptrace_scope=1`, which after 3 needs a restart"
        ),
        _ => format!(
            "its memory cannot be read: {error}. Run it without setuid, file capabilities or PR_SET_DUMPABLE, or give it CAP_SYS_PTRACE (`--cap-add SYS_PTRACE` for a container)"
        ),
    }
}

/// The same for [`Snapshots::open`].
pub fn explain_no_snapshots(error: &io::Error) -> String {
    match setting("perf_event_paranoid") {
        _ if error.kind() == io::ErrorKind::OutOfMemory => {
            "perf_event_open has no more locked memory. Raise `ulimit -l`".into()
        }
        Some(level @ 3..) => format!(
            "kernel.perf_event_paranoid is {level}. Use `sudo sysctl kernel.perf_event_paranoid=2`"
        ),
        _ => format!(
            "perf_event_open is refused: {error}. Allow that call (`--cap-add PERFMON` for a container)"
        ),
    }
}

fn setting(name: &str) -> Option<i32> {
    let text = fs::read_to_string(format!("/proc/sys/kernel/{name}")).ok()?;
    text.trim().parse().ok()
}

/// How long the calling thread has run.
pub fn own_processor_time() -> Duration {
    let time = nix::time::ClockId::CLOCK_THREAD_CPUTIME_ID.now();
    time.map(Duration::from).unwrap_or_default()
}
