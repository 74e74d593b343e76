//! When a run without the launcher began.

use std::time::{Duration, SystemTime};

use super::clock;

pub struct RunStart {
    /// The same in every process of the run, and in no other on this host.
    pub id: String,
    pub time: SystemTime,
}

impl RunStart {
    /// That of the outermost process that was started with one of `variables`.
    pub fn find(variables: &[&str]) -> Option<Self> {
        let mut pid = std::process::id().to_string();
        let (mut parent, mut ticks) = parent_and_start("self")?;
        while was_started_with(&parent, variables) {
            pid = parent;
            (parent, ticks) = parent_and_start(&pid)?;
        }
        // SAFETY: `sysconf` has no preconditions.
        let ticks_per_second = unsafe { libc::sysconf(libc::_SC_CLK_TCK) } as f64;
        // Rounded up, so that a run which ended within the same tick counts as earlier.
        let since_boot = Duration::try_from_secs_f64((ticks + 1.0) / ticks_per_second).ok()?;
        let uptime = Duration::from_nanos(clock::read(libc::CLOCK_BOOTTIME) as u64);
        let time = SystemTime::now()
            .checked_sub(uptime)?
            .checked_add(since_boot)?;
        let id = format!("{pid}-{ticks}");
        Some(Self { id, time })
    }
}

/// Fields 4 and 22 of `/proc/PID/stat`. Field 2 is a name in parentheses that may hold anything.
fn parent_and_start(pid: &str) -> Option<(String, f64)> {
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    Some((fields.nth(1)?.to_owned(), fields.nth(17)?.parse().ok()?))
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
