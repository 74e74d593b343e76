//! Commands, and where they run.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use crate::program::Program;
use crate::text::StatusName;
use crate::time::{HostTime, Span};
use crate::zone::Nesting;

#[derive(Clone, Debug, Default)]
pub struct Device {
    pub id: u32,
    /// The root device's, such as `NVIDIA H100 #1`.
    pub label: String,
    pub sub_device: Option<u32>,
    pub compute_units: u32,
    /// What a transfer from pinned memory can reach. 0 unless it has memory of its own, across a bus.
    pub bus_bytes_per_ns: u32,
}

impl Device {
    /// `NVIDIA H100 #1, sub-device 2`.
    pub fn place(label: &str, sub_device: Option<u32>) -> String {
        match sub_device {
            Some(number) => format!("{label}, sub-device {number}"),
            None => label.into(),
        }
    }
}

/// What another process needs to find a device.
#[derive(Clone, Debug, Default)]
pub struct DeviceIdentity {
    pub device: Device,
    /// These three are as the driver gives them.
    pub platform: String,
    pub name: String,
    pub driver_version: String,
    /// Empty if the driver has none.
    pub uuid: Vec<u8>,
    /// Whether its [`EventCost`](crate::EventCost) is worth measuring, and commands of ours are safe on its driver.
    pub wants_event_cost: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Queue {
    /// From 1, in the order of creation.
    pub number: u32,
    /// That of its row.
    pub name: String,
    pub device: Device,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
pub enum CommandKind {
    Kernel,
    /// Reads, writes, copies, fills, maps or migrates memory.
    Transfer,
    /// Anything else, such as a marker.
    #[default]
    #[cfg_attr(feature = "serde", serde(other))]
    Other,
}

/// A kernel's name, or else that of the function that enqueues the command.
#[derive(Clone, Debug, Default)]
pub struct CommandName {
    /// No other name of the process has it. A kernel that is released and built again may get a new one.
    pub id: u32,
    pub text: String,
    pub kind: CommandKind,
    pub demangled: Option<String>,
    /// What a kernel was built from. Kernels of one name from different programs have different ids.
    pub program: Option<Arc<Program>>,
}

impl CommandName {
    #[inline]
    pub fn shown(&self) -> &str {
        self.demangled.as_ref().unwrap_or(&self.text)
    }
}

/// Zero where a dimension is not used or not given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorkSize {
    pub global: [u64; 3],
    pub local: [u64; 3],
}

impl WorkSize {
    /// Adds `global 640x480, local 16x16`. False if there is nothing to say.
    pub fn describe(&self, text: &mut String) -> bool {
        let (mut digits, before) = (itoa::Buffer::new(), text.len());
        for (label, sizes) in [("global ", &self.global), ("local ", &self.local)] {
            let last = sizes.iter().rposition(|&size| size > 0);
            let used = last.map_or(0, |last| last + 1);
            if used > 0 && text.len() > before {
                text.push_str(", ");
            }
            for (index, &size) in sizes[..used].iter().enumerate() {
                text.extend([if index == 0 { label } else { "x" }, digits.format(size)]);
            }
        }
        text.len() > before
    }

    /// Where the driver chooses the local size, the most that there can be.
    pub fn groups(&self) -> u64 {
        let sizes = self.global.iter().zip(self.local);
        sizes
            .map(|(&global, local)| global.max(1).div_ceil(local.max(1)))
            .fold(1, u64::saturating_mul)
    }
}

/// How large a command is, within a factor of four. A budget samples each apart, so that many small commands
/// cannot hide a large one of their name. Without a budget all have the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Magnitude(pub u8);

impl Magnitude {
    /// Of bytes or work-items. All below 256 are alike.
    #[inline]
    pub fn of(size: u64) -> Self {
        Self(((size | 64).ilog2() / 2 - 3) as u8)
    }

    /// A size of zero is a dimension that is not used.
    #[inline]
    pub fn of_volume(sizes: impl IntoIterator<Item = u64>) -> Self {
        let sizes = sizes.into_iter().map(|size| size.max(1));
        Self::of(sizes.fold(1, u64::saturating_mul))
    }
}

/// What `--sample` and `--kernels` make of a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    Timed,
    /// Timed for being the first of its name and magnitude. That is often slow, and stands for no other.
    First,
    LeftOut,
}

/// What the program itself has asked for with a command. The rest of its [`EventCost`](crate::EventCost) is our overhead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Setup {
    pub has_own_event: bool,
    pub has_own_profiling: bool,
}

/// A command that the driver has accepted.
#[derive(Clone, Copy, Debug)]
pub struct Command<'a> {
    /// No other command of the process has it.
    pub id: u64,
    pub name: &'a CommandName,
    pub queue: &'a Queue,
    pub selection: Selection,
    pub magnitude: Magnitude,
    pub is_blocking: bool,
    /// `None` if its queue has no profiling, and in a recording of version 1.
    pub setup: Option<Setup>,
    pub bytes: u64,
    pub work: WorkSize,
}

#[derive(Debug)]
pub struct Timed<'a> {
    pub id: u64,
    pub name: &'a CommandName,
    pub queue: &'a Queue,
    pub selection: Selection,
    pub magnitude: Magnitude,
    /// How many commands it stands for in a sample, itself among them.
    pub weight: u32,
    /// When its enqueue call began.
    pub enqueued: HostTime,
    pub timing: Result<Timing, Fault>,
    /// As in its call.
    pub bytes: u64,
    pub work: WorkSize,
    pub stack: u32,
    pub zones: Option<&'a Nesting>,
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// END minus START, as the driver tells it.
    pub duration_ns: u64,
    /// From QUEUED to START, where the driver gave both.
    pub waited_ns: Option<u64>,
    /// How much of that time other commands of its device have been counted for.
    pub overlap_ns: u64,
    /// Its place on the host's clock.
    pub span: Span,
    /// The size of the device clock's rate error.
    pub rate_error: f32,
}

/// Why a command has no times. Each number is an OpenCL status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Failed(i32),
    NoProfiling,
    UserEvent,
    RetainRefused(i32),
    StatusRefused(i32),
    TimesRefused(i32),
    ImpossibleTimes,
    Unfinished,
    TooManyPending,
    ProgramEnding,
    MadeUpTimes,
    SharedTimes,
    UntimedMarker,
}

impl Fault {
    /// Each one, with this status. The order is stored, so new ones go last.
    pub fn all(status: i32) -> [Self; 13] {
        use Fault::*;
        [
            Failed(status),
            NoProfiling,
            UserEvent,
            RetainRefused(status),
            StatusRefused(status),
            TimesRefused(status),
            ImpossibleTimes,
            Unfinished,
            TooManyPending,
            ProgramEnding,
            MadeUpTimes,
            SharedTimes,
            UntimedMarker,
        ]
    }

    /// Its place among [all](Fault::all).
    pub fn index(self) -> u64 {
        let all = Self::all(self.status());
        all.iter().position(|&its| its == self).unwrap_or(0) as u64
    }

    pub fn status(self) -> i32 {
        match self {
            Self::Failed(status)
            | Self::RetainRefused(status)
            | Self::StatusRefused(status)
            | Self::TimesRefused(status) => status,
            _ => 0,
        }
    }

    /// The words under which a summary counts it.
    pub fn cause(self) -> &'static str {
        match self {
            Self::NoProfiling => "the device refuses profiling",
            Self::Failed(_) => "the command failed",
            Self::Unfinished => "unfinished at the end",
            Self::TooManyPending => "too many unfinished commands",
            Self::ProgramEnding => "enqueued while the program was ending",
            Self::MadeUpTimes => "the driver gives every command the same made-up stamps",
            Self::SharedTimes => "the driver gives a whole batch of commands the same times",
            Self::UntimedMarker => "the driver does not time markers and barriers",
            _ => "the driver gave no usable times",
        }
    }
}

/// What there is to add to its cause. With `{:#}`, to a cause that says no more than "no usable times".
impl Display for Fault {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let mut refused = |call, status| write!(out, ": {call} gave {}", StatusName(status));
        match *self {
            Self::RetainRefused(status) => refused("clRetainEvent", status),
            Self::StatusRefused(status) => refused("clGetEventInfo", status),
            Self::TimesRefused(status) => refused("clGetEventProfilingInfo", status),
            Self::Failed(status) => write!(out, " with {}", StatusName(status)),
            Self::UserEvent => out.write_str(": its event is a user event"),
            Self::MadeUpTimes | Self::SharedTimes | Self::UntimedMarker if out.alternate() => {
                write!(out, ": {}", self.cause())
            }
            Self::ImpossibleTimes => out.write_str(": they are unset, reversed or absurd"),
            _ => Ok(()),
        }
    }
}
