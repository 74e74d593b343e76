//! What makes the program slow.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::mistake::Mistake;
use super::site::{CallPath, Location};
use super::{added_up, is_zero, sum};
use crate::units::{duration, share};

/// So many of its processes are named in a sentence.
const NAMED: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub kind: String,
    pub cause: Mistake,
    pub count: u64,
    /// What a fix would save.
    pub cost_ns: u64,
    /// Whether that rests on more than the records.
    pub is_guess: bool,
    #[serde(flatten)]
    pub location: Location,
    #[serde(flatten)]
    pub path: CallPath,
    /// Further sites in the same loop, which it includes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Location>,
    /// In a merged summary, the processes that have it, and the sum of their untraced wall times.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub processes: Vec<String>,
    #[serde(skip_serializing_if = "is_zero")]
    pub wall_ns: u64,
    /// Of all that it counts.
    pub bytes: u64,
    /// The most work-groups of any launch that it counts, and the device's compute units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<(u64, u32)>,
    /// An example that its evidence gives.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub detail: String,
    pub evidence: String,
    pub cure: String,
}

impl Finding {
    /// One for each mistake and place, the most expensive first. None saves a process under 1% of `wall_ns`.
    pub(crate) fn added_up(all: impl IntoIterator<Item = Self>, wall_ns: u64) -> Vec<Self> {
        let key = |its: &Self| (its.cause, its.kind.clone(), its.location.clone());
        let mut findings = added_up(all, key, Self::merge);
        findings.retain(|finding| finding.each_ns() > wall_ns / 100);
        findings.iter_mut().for_each(Self::put_into_words);
        findings.sort_by_key(|finding| Reverse(finding.each_ns()));
        findings
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.count = sum([self.count, other.count]);
        self.cost_ns = sum([self.cost_ns, other.cost_ns]);
        self.bytes = sum([self.bytes, other.bytes]);
        self.wall_ns = sum([self.wall_ns, other.wall_ns]);
        self.processes.extend(other.processes.iter().cloned());
        self.groups = self.groups.max(other.groups);
        self.is_guess |= other.is_guess;
    }

    /// What it costs each of its processes, on average.
    pub fn each_ns(&self) -> u64 {
        self.cost_ns / self.processes.len().max(1) as u64
    }

    /// Such as `a fix would save about 2.10 s (35.0% of the run)`. `run_ns` is how long a single process takes untraced.
    pub fn saving(&self, run_ns: u64) -> String {
        let verb = match (self.is_guess, self.cause) {
            (true, _) => "a guess; a fix might save",
            (_, Mistake::StarvedDevice) => "a fix could save up to",
            _ => "a fix would save about",
        };
        let (time, its_share) = (duration(self.each_ns()), share(self.cost_ns, self.wall_ns));
        match &self.processes[..] {
            [] => format!("{verb} {time} ({} of the run)", share(self.cost_ns, run_ns)),
            [one] => format!("{verb} {time} in {one} ({its_share} of its run)"),
            all => format!(
                "{verb} {time} in each of {} ({its_share} of their runs)",
                named(all)
            ),
        }
    }

    pub(crate) fn put_into_words(&mut self) {
        if let Some((kind, evidence, cure)) = self.cause.words(self) {
            (self.kind, self.evidence, self.cure) = (kind.into(), evidence, cure.into());
            self.is_guess |= !self.cause.is_provable();
        }
    }
}

/// `rank 0, rank 1 and 30 more`.
pub(super) fn named(processes: &[String]) -> String {
    let first = processes.iter().take(NAMED).join(", ");
    match processes.len().saturating_sub(NAMED) {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
