//! What can make a program slow, and the words for each.

use serde::{Deserialize, Serialize};

use super::Finding;
use crate::units::{bytes, counted};

/// Some kinds of finding have several. Where two would price one transfer, the earlier gets it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Mistake {
    WaitAfterEach,
    WaitOfUnknownUse,
    WaitForEachTime,
    WaitForEachUpload,
    WaitForEachResult,
    StarvedDevice,
    SleepingHost,
    RepeatedBuild,
    RepeatedBuildWithIncludes,
    SimilarBuilds,
    ColdCache,
    CacheOff,
    KernelChurn,
    AllocationChurn,
    RepeatedUpload,
    RepeatedUploadToConst,
    RoundTrip,
    ProbableRoundTrip,
    RoundTripToOtherBuffer,
    UnusedBuffer,
    OverwrittenUpload,
    PageableMemory,
    SmallPieces,
    TransfersTakeTurns,
    DevicesTakeTurns,
    TooFewGroups,
    TinyGroups,
    IndivisibleSize,
    /// One of a later release.
    #[default]
    #[serde(other)]
    Unknown,
}

impl Mistake {
    /// The others rest on something that did not happen, such as a launch between two uploads.
    pub(crate) fn survives_loss(self) -> bool {
        use Mistake::*;
        matches!(
            self,
            RepeatedBuild
                | RepeatedBuildWithIncludes
                | SimilarBuilds
                | ColdCache
                | CacheOff
                | KernelChurn
                | AllocationChurn
        )
    }

    /// Whether the records can prove it.
    pub(crate) fn is_provable(self) -> bool {
        use Mistake::*;
        matches!(
            self,
            WaitAfterEach
                | StarvedDevice
                | RepeatedBuild
                | KernelChurn
                | AllocationChurn
                | RepeatedUpload
                | RoundTrip
                | UnusedBuffer
                | OverwrittenUpload
        )
    }

    pub(crate) fn is_wait(self) -> bool {
        self <= Self::WaitForEachResult
    }

    pub(crate) fn is_about_transfers(self) -> bool {
        (Self::RepeatedUpload..=Self::SmallPieces).contains(&self)
    }

    pub(crate) fn is_about_one_kernel(self) -> bool {
        (Self::TooFewGroups..=Self::IndivisibleSize).contains(&self)
    }

    /// Its kind, its evidence and its fix.
    pub(super) fn words(self, finding: &Finding) -> Option<(&'static str, String, &'static str)> {
        use Mistake::*;
        let count = |noun| counted(finding.count, noun);
        let (total, each) = (
            bytes(finding.bytes),
            bytes(finding.bytes / finding.count.max(1)),
        );
        let (uploads, builds, detail) = (count("upload"), count("build"), &finding.detail);
        let waited = |what: &str| {
            format!(
                "The program waited {} for a single short command{what}, and the device was idle for much of each wait.",
                count("time")
            )
        };
        let gaps = |what: &str| {
            let text = format!(
                "In {} before this command, no device had work while {what}. {detail}",
                count("gap")
            );
            text.trim_end().to_owned()
        };
        let rebuilt =
            format!("{builds} had the source, the options and the devices of an earlier one.");
        let read_back =
            format!("{uploads}, {total} in all, sent what the program had just read from");
        Some(match self {
            WaitAfterEach => (
                "wait-after-each",
                waited(""),
                "Enqueue many commands and wait once. This queue keeps their order without a wait.",
            ),
            WaitOfUnknownUse => (
                "wait-after-each",
                waited(""),
                "If the queue is in order, and neither the host nor another queue uses the memory in between, enqueue many commands and wait once.",
            ),
            WaitForEachTime => (
                "wait-after-each",
                waited(" in order to read its times"),
                "Unless this is a benchmark, keep the events, wait once, and read all their times afterwards.",
            ),
            WaitForEachUpload => (
                "wait-after-each",
                waited(" that sent data"),
                "Upload without blocking, and leave the host's copy alone until a later wait. A few values can be kernel arguments instead.",
            ),
            WaitForEachResult => (
                "wait-after-each",
                waited(" that brought it data"),
                "If the host does not need each result before it goes on, fetch many at once.",
            ),
            StarvedDevice => (
                "starved-device",
                gaps("the program ran its own code"),
                "Make the code before this call faster, or let it run while the device works: enqueue the next batch before waiting for the last. Overlap alone saves no more than the device's busy time.",
            ),
            SleepingHost => (
                "starved-device",
                gaps(
                    "the program slept, or waited for input, for another thread or for a processor",
                ),
                "If the program is paced on purpose, there is nothing to save. Otherwise, get the next input ready while the device works.",
            ),
            RepeatedBuild => (
                "repeated-build",
                rebuilt,
                "Build once, and keep the program or its kernels. Another context can load its binary.",
            ),
            RepeatedBuildWithIncludes => (
                "repeated-build",
                format!("{rebuilt} The files that it includes were not compared."),
                "If those are the same too, build once, and keep the program or its kernels.",
            ),
            SimilarBuilds => (
                "similar-builds",
                format!("{builds} differed from an earlier one only in numbers: {detail}."),
                "Pass those numbers as kernel arguments, and build once.",
            ),
            ColdCache => (
                "cold-cache",
                format!(
                    "The driver did not find {} in its cache, and added to {detail}.",
                    count("program")
                ),
                "Run it again before you judge it. If every run starts cold, as in a new container, keep that folder between runs.",
            ),
            CacheOff => (
                "cold-cache",
                format!(
                    "The driver compiled {} with its cache switched off by {detail}.",
                    count("program")
                ),
                "Unset that variable, or store the programs' binaries and load those.",
            ),
            KernelChurn => (
                "kernel-churn",
                format!(
                    "The program made {} for a kernel that had had one already, such as {detail}.",
                    count("new object")
                ),
                "Make each kernel once, and keep it. In pyopencl, every `program.name` makes a new one: store it before the loop.",
            ),
            AllocationChurn => (
                "allocation-churn",
                format!(
                    "{} of {each} on average were made after one of the same size had been released.{}",
                    count("block"),
                    if finding.is_guess {
                        " Most of the cost comes when a command first uses each."
                    } else {
                        ""
                    }
                ),
                "Keep the buffer and use it again, or take it from a pool.",
            ),
            RepeatedUpload => (
                "repeated-upload",
                format!("{uploads}, {total} in all, sent the bytes that the buffer already held."),
                "Upload once, or only when the data has changed.",
            ),
            RepeatedUploadToConst => (
                "repeated-upload",
                format!(
                    "{uploads}, {total} in all, sent the same bytes as the last. In between, kernels had the buffer only as a const argument."
                ),
                "Unless a kernel casts that const away, upload once, or only when the data has changed.",
            ),
            RoundTrip => (
                "round-trip",
                format!("{read_back} the same buffer, unchanged."),
                "Leave the data on the device: drop this upload, and the read too unless the host needs it.",
            ),
            ProbableRoundTrip => (
                "round-trip",
                format!("{read_back} the same buffer, too soon for it to have changed much."),
                "Leave the data on the device, and upload only what the host has changed. --hash-transfers tells whether it changed any.",
            ),
            RoundTripToOtherBuffer => (
                "round-trip",
                format!("{read_back} another buffer."),
                "If both are of one context, give the first buffer to the next kernel, or copy with clEnqueueCopyBuffer.",
            ),
            UnusedBuffer => (
                "wasted-memory",
                format!(
                    "No kernel was given, and no command read, {} made here, {total} in all.",
                    count("buffer")
                ),
                "Do not create or fill it.",
            ),
            OverwrittenUpload => (
                "wasted-memory",
                format!(
                    "Another upload replaced the bytes of {uploads}, {total} in all, before anything read them."
                ),
                "Leave out this upload.",
            ),
            PageableMemory => (
                "slow-transfer",
                format!(
                    "{}, {total} in all, used host memory that OpenCL had not pinned. The saving assumes that pinned memory would reach the speed of the bus.",
                    count("transfer")
                ),
                "Keep the host's data in a buffer made with CL_MEM_ALLOC_HOST_PTR, map it once, and transfer from or to the mapped pointer.",
            ),
            SmallPieces => (
                "slow-transfer",
                format!(
                    "{} of {each} on average came in long runs, with no launch between them.",
                    count("transfer")
                ),
                "If the pieces can lie side by side, move them in one transfer.",
            ),
            TransfersTakeTurns => (
                "taking-turns",
                format!(
                    "Transfers and kernels ran one after the other, though in {} they shared no memory.",
                    count("case")
                ),
                "Unless the host needs each result first, give the transfers a queue of their own, use pinned memory, and order them by events.",
            ),
            DevicesTakeTurns => (
                "taking-turns",
                format!(
                    "One device waited for another, though in {} their commands shared no memory.",
                    count("case")
                ),
                "Unless the host needs each result first, enqueue and flush on all devices before you wait for any.",
            ),
            TooFewGroups => {
                let (groups, units) = finding.groups.unwrap_or_default();
                let (groups, units) = (
                    counted(groups, "work-group"),
                    counted(units.into(), "compute unit"),
                );
                (
                    "too-few-groups",
                    format!(
                        "{} had at most {groups} for {units}. Only a trial tells how much of the work can be spread.",
                        count("launch")
                    ),
                    "`tracy-opencl tune -- PROGRAM` measures whether smaller work-groups help. If not, use more work-items, or put several launches into one.",
                )
            }
            TinyGroups => (
                "tiny-groups",
                format!(
                    "{} had a size such as {detail}. A device runs such small groups slowly.",
                    count("launch")
                ),
                "`tracy-opencl tune -- PROGRAM` finds the best size by measuring. A kernel that depends on its group must be changed to work in larger ones.",
            ),
            IndivisibleSize => (
                "tiny-groups",
                format!(
                    "{} left the local size to the driver, but only tiny groups divide a size such as {detail}.",
                    count("launch")
                ),
                "Round the global size up to a multiple of 64, and let the kernel skip the extra work-items. `tracy-opencl tune -- PROGRAM` then finds the best local size.",
            ),
            Unknown => return None,
        })
    }
}
