//! When a run without the launcher began, from Linux's `/proc`.

use std::time::{Duration, SystemTime};

use nix::time::{ClockId, clock_gettime};
use nix::unistd::{SysconfVar, sysconf};

use crate::settings::{LOG, SUMMARY, TIMELINE};

/// Whether the run began before `time`.
pub fn is_before(time: SystemTime) -> bool {
    run_start().is_some_and(|start| start < time)
}

fn run_start() -> Option<SystemTime> {
    let (mut parent, mut ticks) = parent_and_start("self")?;
    while was_started_with_outputs(&parent) {
        (parent, ticks) = parent_and_start(&parent)?;
    }
    let tick =
        Duration::from_secs(1).checked_div(sysconf(SysconfVar::CLK_TCK).ok()??.try_into().ok()?)?;
    // Rounded up, so that a run which ended within the same tick counts as earlier.
    let since_boot = Duration::try_from_secs_f64(tick.as_secs_f64() * (ticks + 1.0)).ok()?;
    let uptime = clock_gettime(ClockId::CLOCK_BOOTTIME).ok()?.into();
    SystemTime::now()
        .checked_sub(uptime)?
        .checked_add(since_boot)
}

/// Fields 4 and 22 of `/proc/PID/stat`. Field 2 is a name in parentheses that may hold anything.
fn parent_and_start(pid: &str) -> Option<(String, f64)> {
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    Some((fields.nth(1)?.to_owned(), fields.nth(17)?.parse().ok()?))
}

/// A shell's later `export` does not show here, so each command typed into it is a run of its own.
fn was_started_with_outputs(pid: &str) -> bool {
    let environment = std::fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    environment.split(|&byte| byte == 0).any(|entry| {
        [SUMMARY, LOG, TIMELINE]
            .iter()
            .any(|name| entry.starts_with(name.as_bytes()))
    })
}
