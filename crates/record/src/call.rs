//! Calls of OpenCL functions.

use std::borrow::Cow;

use crate::action::Action;
use crate::command::{Command, CommandKind, CommandName, Queue};
use crate::role::Role;
use crate::time::HostTime;
use crate::zone::Nesting;

#[derive(Clone, Debug)]
pub struct Function {
    /// No other function of the process has it.
    pub id: u32,
    pub name: Cow<'static, str>,
    pub role: Role,
    pub action: Action,
    pub parameters: Cow<'static, [Parameter]>,
}

impl Function {
    pub fn new(id: u32, name: &str, parameters: Vec<Parameter>) -> Self {
        Self {
            id,
            name: name.to_owned().into(),
            role: Role::of(name),
            action: Action::of(name),
            parameters: parameters.into(),
        }
    }

    /// Whether `--stacks` records where it is called. Any other call gets a stack only if it fails.
    #[inline]
    pub fn has_stack(&self) -> bool {
        use Role::*;
        matches!(self.role, Enqueues | Waits | Builds | Allocates) || self.action.makes_object()
    }
}

#[derive(Clone, Debug)]
pub struct Parameter(pub Cow<'static, str>, pub ArgumentKind);

numbered! {
    /// How an argument reads.
    pub enum ArgumentKind {
        Unsigned,
        Signed,
        Pointer,
        Bool,
        /// The address of [`Call::text`].
        Text,
        /// What a `clGet…Info` call asks for.
        Query,
        DeviceType,
        QueueFlags,
        MemFlags,
        MapFlags,
        MigrateFlags,
    }
}

#[derive(Debug)]
pub struct Calling<'a> {
    pub function: &'a Function,
    /// How many calls it lies in, since a callback may make further ones.
    pub depth: u32,
    pub is_poll: bool,
    /// The command that it submits, if that will be timed.
    pub command: Option<(&'a CommandName, &'a Queue)>,
    /// Whether the viewer is to get its stack, which the system's unwinder can walk safely.
    pub shows_stack: bool,
}

#[derive(Debug)]
pub struct Call<'a> {
    pub function: &'a Function,
    pub depth: u32,
    /// Just before and just after the driver's function ran.
    pub began: HostTime,
    pub returned: HostTime,
    pub status: i32,
    /// The object or address that it returned, or the event that it made for the program.
    pub made: Option<u64>,
    /// One for each parameter.
    pub arguments: &'a [u64],
    /// The argument that is a string.
    pub text: &'a str,
    /// Why it failed: a build's log, or the kernel's name and after a colon what was wrong.
    pub note: &'a str,
    pub command: Option<Command<'a>>,
    /// What it uploaded with no command, as the creation of a buffer can.
    pub bytes: u64,
    /// It has begun a build that goes on, until a [`Built`].
    pub is_building: bool,
    pub poll: Option<Poll>,
    pub zones: Option<&'a Nesting>,
    /// The id of its [`Stack`](crate::Stack), or zero.
    pub stack: u32,
    pub detail: Detail,
}

/// What a call's arguments pointed to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    None,
    /// A hash of the source, the options and the devices.
    Builds(u64),
    /// A hash of the bytes.
    Uploads(u64),
    /// As `Binds`, for a `const` argument. Only recordings of version 1 have it.
    BindsToRead(u64),
    /// The kernel's argument is this memory object. Without [`Header::has_arguments`](crate::Header), only the first time is told.
    Binds(u64),
    /// The new object is a view of this one's memory.
    Views(u64),
    /// As `Builds`, for a source that includes files, which the hash does not cover.
    BuildsWithIncludes(u64),
    /// A hash of the bytes that a blocking read has brought.
    Downloads(u64),
    /// The event that it asked about is over.
    IsOver,
    /// It has handed the program a function that enqueues commands which we cannot see.
    Untraced,
}

impl Detail {
    /// Each one, with this number. The order is stored, so new ones go last.
    pub fn all(number: u64) -> [Self; 10] {
        use Detail::*;
        [
            None,
            Builds(number),
            Uploads(number),
            BindsToRead(number),
            Binds(number),
            Views(number),
            BuildsWithIncludes(number),
            Downloads(number),
            IsOver,
            Untraced,
        ]
    }

    #[inline]
    pub fn number(self) -> u64 {
        use Detail::*;
        match self {
            None | IsOver | Untraced => 0,
            Builds(number)
            | Uploads(number)
            | BindsToRead(number)
            | Binds(number)
            | Views(number)
            | Downloads(number)
            | BuildsWithIncludes(number) => number,
        }
    }
}

impl Call<'_> {
    pub fn argument(&self, name: &str) -> Option<u64> {
        let parameters = &self.function.parameters;
        let index = parameters.iter().position(|its| its.0 == name)?;
        self.arguments.get(index).copied()
    }

    /// Adds what there is to say of a call, such as `blur, global 640x480, local 16x16, queue 1`.
    pub fn describe(&self, text: &mut String) {
        let mut digits = itoa::Buffer::new();
        if let Some(command) = &self.command {
            if command.name.kind == CommandKind::Kernel {
                text.extend([command.name.shown(), ", "]);
            }
            if command.work.describe(text) {
                text.push_str(", ");
            }
            if command.bytes > 0 {
                text.extend([digits.format(command.bytes), " bytes, "]);
            }
            text.extend(["queue ", digits.format(command.queue.number)]);
        }
        if self.bytes > 0 {
            text.extend([digits.format(self.bytes), " bytes"]);
        }
        text.push_str(self.note);
    }

    #[inline]
    pub fn duration_ns(&self) -> u64 {
        self.returned.since(self.began)
    }
}

/// A call that a sample has only counted. An earlier one like it stands for its duration.
#[derive(Debug)]
pub struct Counted<'a> {
    /// The same for all calls of a thread that one earlier call stands for, and for no others.
    pub example: u64,
    pub function: &'a Function,
    pub duration_ns: u64,
    /// The launch that it made, which is left out. Its id means nothing, and its work size is the example's.
    pub command: Option<Command<'a>>,
}

/// A call that had not returned when its process ended.
#[derive(Debug)]
pub struct Unreturned<'a> {
    /// The system's id of its thread.
    pub thread: u32,
    pub function: &'a str,
    /// It is not known for a call that was to be only counted.
    pub began: Option<HostTime>,
    pub stack: u32,
}

/// A build whose call returned before it was done.
#[derive(Debug)]
pub struct Built<'a> {
    pub function: &'a Function,
    /// When its call began and returned, and when the program was called back.
    pub began: HostTime,
    pub returned: HostTime,
    pub ended: HostTime,
    pub stack: u32,
    pub zones: Option<&'a Nesting>,
}

/// A call that asked whether an event has finished. A thread's polls in a row show as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Poll {
    MoreMayFollow,
    Last,
}

/// A run of polls.
#[derive(Clone, Copy, Debug)]
pub struct Polls {
    pub count: u64,
    pub began: HostTime,
    pub ended: HostTime,
}

impl Polls {
    /// The run so far, with `poll` added.
    pub fn extended(run: Option<Self>, poll: &Call<'_>) -> Self {
        Self {
            count: run.map_or(0, |run| run.count) + 1,
            began: run.map_or(poll.began, |run| run.began),
            ended: poll.returned,
        }
    }

    pub fn describe(&self) -> String {
        let plural = if self.count == 1 { "" } else { "s" };
        format!("{} poll{plural}", self.count)
    }
}
