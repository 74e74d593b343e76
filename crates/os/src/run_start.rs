//! When a run without the launcher began.

use std::time::SystemTime;

pub struct RunStart {
    /// The same in every process of the run, and in no other on this host.
    pub id: String,
    pub time: SystemTime,
}

#[cfg(not(any(target_os = "linux", target_os = "android")))]
impl RunStart {
    /// Only Linux tells the environment of an ancestor.
    pub fn find(_pid: u32, _variables: &[&str]) -> Option<Self> {
        None
    }
}
