//! What an OpenCL program did, as plain data.
//!
//! A [`Record`] borrows what it names, and says all that a [`Consumer`] needs, so none has to look anything up.

#![forbid(unsafe_code)]

/// Defines an enumeration whose numbers are stored, so new variants go last.
macro_rules! numbered {
    ($(#[$meta:meta])* pub enum $name:ident $(($($type:ty),*))? { $($(#[$doc:meta])* $variant:ident $(($($value:expr),*))?,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name { $($(#[$doc])* $variant),* }

        impl $name {
            /// By number.
            #[allow(unused_parens, reason = "some have nothing beside them")]
            pub const ALL: [(Self $($(, $type)*)?); [$($name::$variant),*].len()] = [$((Self::$variant $($(, $value)*)?)),*];
        }
    };
}

mod action;
mod applied;
mod call;
mod command;
mod frame;
mod kernel;
pub mod list;
mod metrics;
mod object;
mod overhead;
pub mod overlap;
mod process;
mod profile;
mod program;
mod role;
mod sampled_stacks;
pub mod site;
mod stack;
mod status;
pub mod text;
mod thread_sample;
pub mod time;
pub mod viewer;
mod zone;

pub use action::Action;
pub use applied::Applied;
pub use call::{
    ArgumentKind, Built, Call, Calling, Counted, Detail, Function, Parameter, Poll, Polls,
    Unreturned,
};
pub use command::{
    Command, CommandKind, CommandName, Device, DeviceIdentity, Fault, Magnitude, Queue, Selection,
    Setup, Timed, Timing, WorkSize,
};
pub use frame::{Frame, without_parameters};
pub use kernel::{Kernel, Resources, line_of_kernel};
pub use metrics::{Metric, Sample};
pub use object::{Object, ObjectKind, Region};
pub use overhead::{Added, Cost, EventCost, Tracing};
pub use process::{Header, Process, Usage};
pub use profile::{ProfileMark, ProfileStep};
pub use program::{Access, CacheMiss, Program, ProgramText};
pub use role::Role;
pub use sampled_stacks::{Innermost, SampledStacks};
pub use stack::{Code, Module, RawStack, Stack};
pub use thread_sample::{Interpreter, SampledFrame, ThreadSample};
pub use zone::{Nesting, Opening, Source, Zone};

use time::HostTime;

#[derive(Clone, Copy, Debug)]
pub enum Record<'a> {
    /// The calls that follow are of the thread with this id and name.
    Thread(u32, &'a str),
    /// That thread will make no further call.
    ThreadEnded,
    /// A call is about to go to the driver.
    Calling(&'a Calling<'a>),
    /// It is back, and our own work will hold up its record.
    Returned(&'a Call<'a>),
    /// A call has returned. It holds the command that it submitted, if any.
    Call(&'a Call<'a>),
    /// The thread's next call has waited for these events, or its command will. A long list comes in pieces.
    Waits(&'a [u64]),
    Region(Region),
    ProgramText(&'a ProgramText<'a>),
    CacheMiss(&'a CacheMiss<'a>),
    /// The queue with this handle does not keep its commands in order.
    OutOfOrder(u64),
    Usage(Usage),
    Counted(&'a Counted<'a>),
    /// These come last, one for each thread that was inside a call.
    Unreturned(&'a Unreturned<'a>),
    /// A command is over. Each one that was not left out gets exactly one, on any thread.
    Timed(&'a Timed<'a>),
    Built(&'a Built<'a>),
    /// The thread has spent a noticeable time in our own code.
    Tracing(&'a Tracing<'a>),
    Cost(&'a Cost<'a>),
    /// That of the device with this id. It holds for earlier commands too, and a later one replaces it.
    EventCost(u32, &'a EventCost),
    /// So many more records were dropped, since their reader was too far behind.
    Lost(u64),
    /// The run's beginning was dropped. Of its calls, only those that bear on what follows have come before this.
    Gap,
    /// It comes once, with the first call from there.
    RawStack(&'a RawStack),
    /// The same with names, which come later.
    Stack(&'a Stack),
    Code(&'a Code<'a>),
    /// It comes once for each device, with the first launch there.
    Kernel(&'a Kernel<'a>),
    /// It comes once for each size, with its first launch.
    Applied(&'a Applied),
    /// It comes with a device's first queue.
    Device(&'a DeviceIdentity),
    Sample(&'a Sample<'a>),
    SampledFrame(&'a SampledFrame),
    ThreadSample(ThreadSample),
    Profile(ProfileMark),
    Opening(&'a Opening),
    Zone(&'a Zone<'a>),
    /// An open zone was given the event of a command from outside it, on `queue`.
    Given {
        zone: u64,
        command: u64,
        queue: &'a Queue,
    },
    /// That command is over. It counts for its zones, and has had a [`Record::Timed`] for all else.
    TimedAgain(&'a Timed<'a>),
    Made(Object),
    /// The program has given up its last reference, and so has every view of its memory.
    Released(Object),
    /// A released queue has no command left.
    QueueClosed(&'a Queue),
    /// Something that the user should know.
    Warning(&'a str),
}

impl<'a> Record<'a> {
    /// The others are only for a live view.
    #[inline(always)]
    pub fn is_stored(&self) -> bool {
        !matches!(
            self,
            Self::ThreadEnded
                | Self::Calling(_)
                | Self::Returned(_)
                | Self::Opening(_)
                | Self::Given { .. }
                | Self::Warning(_)
        )
    }

    /// When the call that it belongs to began.
    #[inline]
    pub fn called(&self) -> Option<HostTime> {
        match self {
            Self::Call(call) => Some(call.began),
            Self::Built(build) => Some(build.began),
            Self::Timed(command) | Self::TimedAgain(command) => Some(command.enqueued),
            Self::Zone(zone) => Some(zone.began),
            Self::Tracing(work) => Some(work.began),
            Self::Cost(cost) => Some(cost.at),
            Self::ThreadSample(sample) => Some(sample.ended),
            _ => None,
        }
    }

    /// The zones that the call which it belongs to lies in.
    #[inline]
    pub fn zones(&self) -> Option<&'a Nesting> {
        match self {
            Self::Call(call) => call.zones,
            Self::Built(build) => build.zones,
            Self::Timed(command) | Self::TimedAgain(command) => command.zones,
            Self::Zone(zone) => Some(zone.nesting),
            Self::Tracing(work) => work.zones,
            Self::Cost(cost) => cost.zones,
            _ => None,
        }
    }
}

/// One thread's part of an output.
pub trait Consumer {
    fn consume(&mut self, record: &Record<'_>);

    /// No further record may come for a while.
    fn pause(&mut self) {}
}

/// An output that nobody asked for.
impl<C: Consumer> Consumer for Option<C> {
    #[inline(always)]
    fn consume(&mut self, record: &Record<'_>) {
        if let Some(consumer) = self {
            consumer.consume(record);
        }
    }

    #[inline]
    fn pause(&mut self) {
        if let Some(consumer) = self {
            consumer.pause();
        }
    }
}
