//! What is wrong with the program, and not just slow.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::finding::named;
use super::site::{CallPath, Location};
use super::{added_up, is_zero, sum};
use crate::units::{bytes, counted, duration};

/// Some kinds of problem have several. The graver come first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trouble {
    StuckOnEvent,
    StuckOnCommand,
    StuckInDriver,
    FailedBuild,
    FailedCall,
    FailedCommand,
    RaceOfQueues,
    RaceInQueue,
    Leak,
    /// One of a later release.
    #[default]
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Problem {
    pub kind: String,
    pub cause: Trouble,
    pub count: u64,
    pub is_guess: bool,
    #[serde(flatten)]
    pub location: Location,
    #[serde(flatten)]
    pub path: CallPath,
    /// The earlier command of a race, or what a stuck call waits for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other: Option<Location>,
    /// In a merged summary, those that have it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub processes: Vec<String>,
    /// That a failed call was about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    /// The name of a failed call's status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Why a call failed, or the type of a leak's objects.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// Of a leak's objects.
    pub bytes: u64,
    /// How long a call was stuck.
    #[serde(skip_serializing_if = "is_zero")]
    pub for_ns: u64,
    pub evidence: String,
    pub cure: String,
}

impl Problem {
    /// One for each cause and place, the gravest first.
    pub(crate) fn added_up(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let key = |its: &Self| {
            let leaked = (its.cause == Trouble::Leak).then(|| its.detail.clone());
            (
                its.cause,
                its.location.clone(),
                its.other.clone(),
                its.kernel.clone(),
                its.error.clone(),
                leaked,
            )
        };
        let mut problems = added_up(all, key, Self::merge);
        problems.iter_mut().for_each(Self::put_into_words);
        problems.sort_by_key(|its| (its.cause, its.is_guess, Reverse((its.bytes, its.count))));
        problems
    }

    fn merge(&mut self, other: &Self) {
        self.count = sum([self.count, other.count]);
        self.bytes = sum([self.bytes, other.bytes]);
        self.for_ns = self.for_ns.max(other.for_ns);
        self.is_guess &= other.is_guess;
        self.processes.extend(other.processes.iter().cloned());
    }

    /// Such as `race (a guess), in rank 2`.
    pub fn title(&self) -> String {
        let guess = if self.is_guess { " (a guess)" } else { "" };
        match &self.processes[..] {
            [] => format!("{}{guess}", self.kind),
            all => format!("{}{guess}, in {}", self.kind, named(all)),
        }
    }

    fn put_into_words(&mut self) {
        let name = &self.location.name;
        let times = if self.count == 1 {
            "once".into()
        } else {
            counted(self.count, "time")
        };
        let other = self
            .other
            .as_ref()
            .map(Location::describe)
            .unwrap_or_default();
        let stood = format!(
            "When the run ended, {} had been in {name} for {}.",
            counted(self.count, "thread"),
            duration(self.for_ns)
        );
        let error = self.error.as_deref().unwrap_or_default();
        let of_kernel = self
            .kernel
            .as_ref()
            .map(|kernel| format!(" for the kernel {kernel}"))
            .unwrap_or_default();
        let reason = if self.detail.is_empty() {
            ".".into()
        } else {
            format!(": {}.", self.detail.trim_end_matches('.'))
        };
        let race = format!(
            "This command and {other} used the same memory {times}, one of them to write, and nothing ordered them.{}",
            if self.is_guess {
                " That is harmless if they keep to different parts of it."
            } else {
                ""
            }
        );
        let (kind, evidence, cure) = match self.cause {
            Trouble::StuckOnEvent => (
                "stuck",
                format!("{stood} Nobody had set the user event from {other}."),
                "Call clSetUserEventStatus on every path, also after an error.",
            ),
            Trouble::StuckOnCommand => (
                "stuck",
                format!("{stood} The command {other} had not finished."),
                "Unless that command is meant to take so long, look for an endless loop in it, or a barrier that only some work-items reach.",
            ),
            Trouble::StuckInDriver => (
                "stuck",
                format!("{stood} No command that we know of was pending."),
                "Look at the thread's stack in a debugger. A callback that waits, or calls OpenCL, can block a driver.",
            ),
            Trouble::FailedBuild => (
                "failed-call",
                format!("{name} gave {error} {times}{reason}"),
                "Correct the source or the options. --log shows all of the compiler's message.",
            ),
            Trouble::FailedCall => (
                "failed-call",
                format!("{name} gave {error} {times}{of_kernel}{reason}"),
                cure_of(error),
            ),
            Trouble::FailedCommand => (
                "failed-call",
                format!("The command was accepted, and then failed with {error} {times}."),
                "Look for an access outside a buffer, or for an event in its wait list that failed.",
            ),
            Trouble::RaceOfQueues => (
                "race",
                race,
                "Put the first command's event in the second's wait list, or use one queue for both.",
            ),
            Trouble::RaceInQueue => (
                "race",
                race,
                "Their queue is out of order. Put the first command's event in the second's wait list, or a barrier between them.",
            ),
            Trouble::Leak => (
                "leak",
                match self.bytes {
                    0 => format!(
                        "{} objects of type {} piled up here, and were never released.",
                        self.count, self.detail
                    ),
                    all => format!(
                        "{} objects of type {}, {} in all, piled up here, and were never released.",
                        self.count,
                        self.detail,
                        bytes(all)
                    ),
                },
                "Release each one when the program has done with it. OpenCL keeps it for as long as a command needs it.",
            ),
            Trouble::Unknown => return,
        };
        (self.kind, self.evidence, self.cure) = (kind.into(), evidence, cure.into());
    }
}

fn cure_of(error: &str) -> &'static str {
    match error {
        "CL_INVALID_WORK_GROUP_SIZE" | "CL_INVALID_WORK_ITEM_SIZE" => {
            "Choose a local size that divides the global size and is within CL_KERNEL_WORK_GROUP_SIZE, or leave it to the driver."
        }
        "CL_INVALID_KERNEL_ARGS" => {
            "Set every argument before the launch, and check what each clSetKernelArg returns."
        }
        "CL_INVALID_ARG_SIZE" | "CL_INVALID_ARG_INDEX" => {
            "Give each argument the index and the size that the kernel declares."
        }
        "CL_INVALID_BUFFER_SIZE" => {
            "Ask for more than zero bytes and at most CL_DEVICE_MAX_MEM_ALLOC_SIZE, in several buffers if need be."
        }
        "CL_INVALID_CONTEXT"
        | "CL_INVALID_COMMAND_QUEUE"
        | "CL_INVALID_MEM_OBJECT"
        | "CL_INVALID_PROGRAM"
        | "CL_INVALID_KERNEL"
        | "CL_INVALID_EVENT" => {
            "Check that the object was made without an error, is of this context, and has not been released."
        }
        "CL_OUT_OF_RESOURCES" | "CL_MEM_OBJECT_ALLOCATION_FAILURE" => {
            "Unless the program is finding out what fits, use less memory or smaller groups. Some drivers also give this after an earlier kernel has left its buffer."
        }
        _ => "Unless the program expects this error, check the call's arguments. --log shows them.",
    }
}
