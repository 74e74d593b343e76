//! Whether our threads in a process are asleep.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;

use crate::wait::Deadline;

/// Longer than any pause of theirs.
const STILL: Duration = Duration::from_millis(1500);

/// Waits until no thread of ours in process `pid` has run for a while. One with a timer never gets there.
pub fn wait_until_asleep(pid: u32) -> Result<()> {
    Deadline::after(Duration::from_secs(30)).wait_for("our threads to stay asleep", || {
        let before = switches(pid)?;
        sleep(STILL);
        // A thread has its name only once it has run.
        Ok((!before.is_empty() && switches(pid)? == before).then_some(()))
    })
}

fn switches(pid: u32) -> Result<Vec<String>> {
    let mut counts = Vec::new();
    for thread in fs::read_dir(format!("/proc/{pid}/task"))? {
        let status = fs::read_to_string(thread?.path().join("status")).unwrap_or_default();
        if status.starts_with("Name:\ttracy-opencl") {
            counts.extend(
                status
                    .lines()
                    .filter(|line| line.contains("ctxt_switches"))
                    .map(String::from),
            );
        }
    }
    Ok(counts)
}
