//! Calls that had not returned when their process ended.

use serde::{Deserialize, Serialize};

use super::site::Location;
use crate::units::duration;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct UnreturnedEntry {
    /// Whose it is, in a merged summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process: Option<String>,
    /// The system's id of its thread.
    pub thread: u32,
    /// Its name is the OpenCL function's.
    #[serde(flatten)]
    pub location: Location,
    pub for_ns: Option<u64>,
}

impl UnreturnedEntry {
    pub(super) fn describe(&self) -> String {
        let (thread, name) = (self.thread, &self.location.name);
        let process = self.process.as_ref().map(|its| format!(" of {its}"));
        let state = match self.for_ns {
            Some(ns) => format!("had been in {name} for {}", duration(ns)),
            None => format!("was in {name}"),
        };
        let site = self.location.site().map(|site| format!(", at {site}"));
        let [process, site] = [process, site].map(Option::unwrap_or_default);
        format!("At the end, thread {thread}{process} {state}{site}.")
    }
}
