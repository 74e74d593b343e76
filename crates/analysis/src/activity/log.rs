//! What the host and the devices did, and when.

use itertools::chain;
use record::time::HostTime;
use record::{Action, CommandKind, Fault, Metric, Role, ThreadSample, Timed};
use rustc_hash::FxHashSet;

use crate::evidence::{Key, Place};
use crate::stretches::Stretch;
use crate::summary::{Mistake, OwnTime};

/// Where several hold at once, a moment counts for the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Kernel,
    Transfer,
    OtherCommand,
    Queued,
    /// A command may be running that could not be timed.
    Unknown,
    Tracing,
    Building,
    Allocating,
    /// A context is being made or released.
    Contexts,
    Calling,
    /// These two divide the program's own time, where its threads have told which it was.
    Running,
    Asleep,
}

impl State {
    pub fn of_call(role: Role, action: Action) -> Self {
        match role {
            Role::Builds | Role::MayBuild => Self::Building,
            Role::Allocates | Role::Frees => Self::Allocating,
            _ if matches!(action, Action::MakeContext | Action::ReleaseContext) => Self::Contexts,
            _ => Self::Calling,
        }
    }
}

/// The part of a run that a summary is of.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scope {
    pub began: HostTime,
    /// That of the process, which may be earlier.
    pub first_call: HostTime,
    /// Without it, to the end.
    pub length_ns: Option<u64>,
    /// It is not one stretch of time, but made of the records that count.
    pub is_zone: bool,
}

impl Scope {
    pub(crate) fn elapsed(&self, time: HostTime) -> u64 {
        time.since(self.began)
            .min(self.length_ns.unwrap_or(u64::MAX))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct HostWork {
    pub time: Stretch,
    pub state: State,
    pub counts: bool,
    pub is_wait: bool,
}

impl HostWork {
    pub fn new(time: Stretch, state: State, counts: bool, is_wait: bool) -> Self {
        Self {
            time,
            state,
            counts,
            is_wait,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct DeviceWork {
    pub enqueued: u64,
    pub queued: u64,
    /// An unknown one has no end yet.
    pub time: Stretch,
    pub key: Key,
    pub stack: u32,
    pub state: State,
    pub counts: bool,
    /// It has waited for a user event.
    pub is_gated: bool,
}

impl DeviceWork {
    pub fn unknown(enqueued: u64, key: Key, counts: bool) -> Self {
        Self {
            enqueued,
            queued: enqueued,
            time: (enqueued, u64::MAX),
            key,
            stack: 0,
            state: State::Unknown,
            counts,
            is_gated: false,
        }
    }
}

/// A wait for a single launch or transfer.
#[derive(Clone, Copy, Debug)]
pub struct LoneWait {
    pub enqueued: u64,
    pub time: Stretch,
    pub place: Place,
    pub is_habit: bool,
    pub mistake: Mistake,
}

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub device: u32,
    pub time: Stretch,
    pub values: [Option<u32>; Metric::ALL.len()],
}

/// Of a thread of the host.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub at: u64,
    /// The id of its innermost frame, and whether that is a guess.
    pub frame: (u32, bool),
    pub time: OwnTime,
}

#[derive(Debug, Default)]
pub struct Log {
    pub samples: Vec<Sample>,
    pub host: Vec<HostWork>,
    /// When threads were [running](State::Running) or asleep.
    pub usage: Vec<HostWork>,
    pub commands: Vec<DeviceWork>,
    /// The ids of the pending commands that wait for a user event.
    pub gated: FxHashSet<u64>,
    pub waits: Vec<LoneWait>,
    pub readings: Vec<Reading>,
}

impl Log {
    pub fn len(&self) -> usize {
        self.samples.len()
            + self.host.len()
            + self.usage.len()
            + self.commands.len()
            + self.waits.len()
            + self.readings.len()
    }

    /// When each entry ended, or else began.
    pub fn ends(&self) -> Vec<u64> {
        let known = |(start, end)| if end == u64::MAX { start } else { end };
        chain!(
            self.host
                .iter()
                .chain(&self.usage)
                .map(|work| known(work.time)),
            self.commands.iter().map(|command| known(command.time)),
            self.samples.iter().map(|sample| sample.at),
            self.waits.iter().map(|wait| wait.time.1),
            self.readings.iter().map(|reading| reading.time.1),
        )
        .collect()
    }

    pub fn add_sample(&mut self, scope: &Scope, sample: ThreadSample) {
        let at = scope.elapsed(sample.ended);
        let length_ns = at.saturating_sub(scope.elapsed(sample.began));
        let time = OwnTime {
            running_ns: length_ns.checked_div(sample.running.into()).unwrap_or(0),
            blocked_ns: if sample.running == 0 { length_ns } else { 0 },
        };
        let frame = (sample.frame, sample.is_guess);
        self.samples.push(Sample { at, frame, time });
    }

    pub fn add_command(&mut self, scope: &Scope, command: &Timed<'_>, key: Key, counts: bool) {
        let mut work = DeviceWork::unknown(scope.elapsed(command.enqueued), key, counts);
        (work.stack, work.is_gated) = (command.stack, self.gated.remove(&command.id));
        match command.timing {
            Ok(timing) => {
                let (span, waited_ns) = (timing.span, timing.waited_ns);
                // NVIDIA's driver takes the QUEUED stamp only once the user event is set.
                let waited_ns = waited_ns.filter(|_| !work.is_gated);
                let queued = waited_ns.map_or(0, |ns| scope.elapsed(span.start - ns as i64));
                work.queued = queued.max(work.enqueued);
                work.time = (scope.elapsed(span.start), scope.elapsed(span.end));
                work.state = match command.name.kind {
                    CommandKind::Kernel => State::Kernel,
                    CommandKind::Transfer => State::Transfer,
                    CommandKind::Other => State::OtherCommand,
                };
            }
            Err(Fault::UntimedMarker) => return,
            Err(_) => {}
        }
        self.commands.push(work);
    }
}
