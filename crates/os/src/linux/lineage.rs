//! Where this process comes from, as `/proc` tells.

use std::time::{Duration, SystemTime};

use crate::run_start::RunStart;
use crate::unix::clock;

impl RunStart {
    /// That of the process `pid`, or of its outermost ancestor that was started with one of `variables`.
    pub fn find(pid: u32, variables: &[&str]) -> Option<Self> {
        let mut pid = pid.to_string();
        let (mut parent, mut ticks) = parent_and_start(&pid)?;
        while was_started_with(&parent, variables) {
            pid = parent;
            (parent, ticks) = parent_and_start(&pid)?;
        }
        // SAFETY: `sysconf` has no preconditions.
        let ticks_per_second = unsafe { libc::sysconf(libc::_SC_CLK_TCK) } as f64;
        // Rounded up, so that a run which ended within the same tick counts as earlier.
        let since_boot = Duration::try_from_secs_f64((ticks + 1.0) / ticks_per_second).ok()?;
        let uptime = Duration::from_nanos(clock::read(libc::CLOCK_BOOTTIME) as u64);
        let boot = SystemTime::now().checked_sub(uptime)?;
        let time = boot.checked_add(since_boot)?;
        let id = format!("{pid}-{ticks}");
        Some(Self { id, time })
    }
}

pub fn is_fork_without_exec() -> bool {
    const PF_FORKNOEXEC: u64 = 0x40;
    let flags = status_fields("self", [9]).and_then(|[flags]| flags.parse::<u64>().ok());
    flags.is_some_and(|flags| flags & PF_FORKNOEXEC != 0)
}

/// The arguments of this process, of its parent, and so on, without the programs' names.
pub fn arguments_upward() -> impl Iterator<Item = Vec<String>> {
    let parent = |pid: &String| parent_and_start(pid).map(|(parent, _)| parent);
    std::iter::successors(Some("self".into()), parent).map(|pid| {
        let line = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        let line = String::from_utf8_lossy(&line);
        let arguments = line.split_terminator('\0').skip(1);
        arguments.map(String::from).collect()
    })
}

fn parent_and_start(pid: &str) -> Option<(String, f64)> {
    let [parent, ticks] = status_fields(pid, [4, 22])?;
    Some((parent, ticks.parse().ok()?))
}

/// Those of `/proc/PID/stat`, counted from 1. Field 2 is a name in parentheses that may hold anything.
fn status_fields<const N: usize>(pid: &str, numbers: [usize; N]) -> Option<[String; N]> {
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let fields = stat.rsplit_once(')')?.1.split_whitespace();
    Some(numbers.map(|number| fields.clone().nth(number - 3).unwrap_or_default().into()))
}

/// A shell's later `export` does not show here, so each command typed into it is a run of its own.
fn was_started_with(pid: &str, variables: &[&str]) -> bool {
    let environment = std::fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    let is_named = |entry: &[u8]| {
        variables
            .iter()
            .any(|name| entry.starts_with(name.as_bytes()))
    };
    environment.split(|&byte| byte == 0).any(is_named)
}
