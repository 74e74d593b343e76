//! What to fix.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::site::Location;
use super::{added_up, sum};
use crate::units::{bytes, counted, duration};

/// Some kinds of finding have two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mistake {
    WaitAfterEach,
    WaitForEachResult,
    StarvedDevice,
    RepeatedBuild,
    RepeatedBuildWithIncludes,
    AllocationChurn,
    RepeatedUpload,
    UnusedBuffer,
    OverwrittenUpload,
    PageableMemory,
    SmallPieces,
    TooFewGroups,
    /// One of a later release.
    #[default]
    #[serde(other)]
    Unknown,
}

impl Mistake {
    /// The others rest on something that did not happen, such as a launch between two uploads.
    pub(crate) fn survives_loss(self) -> bool {
        matches!(
            self,
            Self::RepeatedBuild | Self::RepeatedBuildWithIncludes | Self::AllocationChurn
        )
    }
}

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
    /// The site's line of source.
    pub code: Option<String>,
    /// Of all that it counts.
    pub bytes: u64,
    /// The most work-groups of any launch that it counts, and the device's compute units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<(u64, u32)>,
    pub evidence: String,
    pub cure: String,
}

impl Finding {
    /// One for each mistake and place, the most expensive first, and none under 1% of `wall_ns`.
    pub(crate) fn added_up(all: impl IntoIterator<Item = Self>, wall_ns: u64) -> Vec<Self> {
        let key = |its: &Self| (its.cause, its.kind.clone(), its.location.clone());
        let mut findings = added_up(all, key, Self::merge);
        findings.retain(|finding| finding.cost_ns > wall_ns / 100);
        findings.iter_mut().for_each(Self::put_into_words);
        findings.sort_by_key(|finding| Reverse(finding.cost_ns));
        findings
    }

    fn merge(&mut self, other: &Self) {
        self.count = sum([self.count, other.count]);
        self.cost_ns = sum([self.cost_ns, other.cost_ns]);
        self.bytes = sum([self.bytes, other.bytes]);
        self.groups = self.groups.max(other.groups);
    }

    pub fn saving(&self) -> String {
        let verb = match self.is_guess {
            true => "a guess; a fix might save",
            false => "a fix would save about",
        };
        format!("{verb} {}", duration(self.cost_ns))
    }

    fn put_into_words(&mut self) {
        let [times, gaps, builds, blocks] =
            ["time", "gap", "build", "block"].map(|noun| counted(self.count, noun));
        let [uploads, buffers, transfers, launches] =
            ["upload", "buffer", "transfer", "launch"].map(|noun| counted(self.count, noun));
        let (groups, units) = self.groups.unwrap_or_default();
        let groups = counted(groups, "work-group");
        let units = counted(units.into(), "compute unit");
        let (total, each) = (bytes(self.bytes), bytes(self.bytes / self.count.max(1)));
        let (kind, evidence, cure) = match self.cause {
            Mistake::WaitAfterEach => (
                "wait-after-each",
                format!(
                    "The program waited {times} for a single short command, and the device was idle for much of each wait."
                ),
                "Enqueue many commands and wait once. A queue keeps their order without a wait.",
            ),
            Mistake::WaitForEachResult => (
                "wait-after-each",
                format!(
                    "The program waited {times} for a single short command that brought it data, and the device was idle for much of each wait."
                ),
                "If the host does not need each result before it goes on, fetch many at once.",
            ),
            Mistake::StarvedDevice => (
                "starved-device",
                format!(
                    "In {gaps} before this call, no device had work while the program ran its own code."
                ),
                "Make the code before this call faster, or let it run while the device works: enqueue the next batch before waiting for the last. Overlap alone saves no more than the device's busy time.",
            ),
            Mistake::RepeatedBuild => (
                "repeated-build",
                format!("{builds} had the source, the options and the devices of an earlier one."),
                "Build once, and keep the program or its kernels. Another context can load its binary.",
            ),
            Mistake::RepeatedBuildWithIncludes => (
                "repeated-build",
                format!(
                    "{builds} had the source, the options and the devices of an earlier one. The files that it includes were not compared."
                ),
                "If those are the same too, build once, and keep the program or its kernels.",
            ),
            Mistake::AllocationChurn => (
                "allocation-churn",
                format!(
                    "{blocks} of {each} on average were made after one of the same size had been released."
                ),
                "Keep the buffer and use it again, or take it from a pool.",
            ),
            Mistake::RepeatedUpload => (
                "repeated-upload",
                format!("{uploads}, {total} in all, sent the bytes that the buffer already held."),
                "Upload once, or only when the data has changed.",
            ),
            Mistake::UnusedBuffer => (
                "wasted-memory",
                format!(
                    "No kernel was given, and no command read, {buffers} made here, {total} in all."
                ),
                "Do not create or fill it.",
            ),
            Mistake::OverwrittenUpload => (
                "wasted-memory",
                format!(
                    "Another upload replaced the bytes of {uploads}, {total} in all, before anything read them."
                ),
                "Leave out this upload.",
            ),
            Mistake::PageableMemory => (
                "slow-transfer",
                format!(
                    "{transfers}, {total} in all, used host memory that OpenCL had not pinned. The saving assumes that pinned memory would reach the speed of the bus."
                ),
                "Keep the host's data in a buffer made with CL_MEM_ALLOC_HOST_PTR, map it once, and transfer from or to the mapped pointer.",
            ),
            Mistake::SmallPieces => (
                "slow-transfer",
                format!(
                    "{transfers} of {each} on average came in long runs, with no launch between them."
                ),
                "If the pieces can lie side by side, move them in one transfer.",
            ),
            Mistake::TooFewGroups => (
                "too-few-groups",
                format!(
                    "{launches} had at most {groups} for {units}. The saving assumes that the work can be spread over all."
                ),
                "Use smaller work-groups or more work-items, or put several launches into one.",
            ),
            Mistake::Unknown => return,
        };
        (self.kind, self.evidence, self.cure) = (kind.into(), evidence, cure.into());
        self.is_guess = matches!(
            self.cause,
            Mistake::WaitForEachResult
                | Mistake::RepeatedBuildWithIncludes
                | Mistake::PageableMemory
                | Mistake::SmallPieces
                | Mistake::TooFewGroups
        );
    }
}
