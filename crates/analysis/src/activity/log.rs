//! What the host and the devices did, and when.

use std::mem::take;

use itertools::chain;
use record::time::HostTime;
use record::{Call, CommandKind, Fault, Metric, Role, Timed};

use crate::evidence::{Key, Place};
use crate::stretches::Stretch;

/// Short calls within this time are noted as one, of their total length.
const JOINED_NS: u64 = 200_000;
/// A wait is for a single launch if no more commands than this came with it.
const LONE_COMMANDS: u64 = 3;
/// That many such waits in a row make a habit.
const HABIT: u32 = 4;
const READING_WORDS: [&str; 3] = ["Read", "Map", "Memcpy"];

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
    Calling,
}

impl State {
    pub fn of_call(role: Role) -> Self {
        match role {
            Role::Builds | Role::MayBuild => Self::Building,
            Role::Allocates | Role::Frees => Self::Allocating,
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
    /// It brought data to the host.
    pub has_result: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub device: u32,
    pub time: Stretch,
    pub values: [Option<u32>; Metric::ALL.len()],
}

#[derive(Debug, Default)]
pub struct Log {
    pub host: Vec<HostWork>,
    pub commands: Vec<DeviceWork>,
    pub waits: Vec<LoneWait>,
    pub readings: Vec<Reading>,
}

impl Log {
    pub fn len(&self) -> usize {
        self.host.len() + self.commands.len() + self.waits.len() + self.readings.len()
    }

    /// When each entry ended, or else began.
    pub fn ends(&self) -> Vec<u64> {
        let known = |(start, end)| if end == u64::MAX { start } else { end };
        chain!(
            self.host.iter().map(|work| work.time.1),
            self.commands.iter().map(|command| known(command.time)),
            self.waits.iter().map(|wait| wait.time.1),
            self.readings.iter().map(|reading| reading.time.1),
        )
        .collect()
    }

    pub fn add_command(&mut self, scope: &Scope, command: &Timed<'_>, key: Key, counts: bool) {
        let mut work = DeviceWork::unknown(scope.elapsed(command.enqueued), key, counts);
        work.stack = command.stack;
        match command.timing {
            Ok(timing) => {
                let (span, waited_ns) = (timing.span, timing.waited_ns);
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

/// What one stream's next calls depend on.
#[derive(Debug, Default)]
pub struct Stream {
    /// The calls that further ones may join.
    open: Option<HostWork>,
    /// Since the last wait: when the first command was enqueued, and how many commands and kernels.
    enqueued: u64,
    commands: u64,
    kernels: u64,
    has_result: bool,
    lone_waits_in_a_row: u32,
}

impl Stream {
    pub fn close(&mut self, log: &mut Log) {
        log.host.extend(self.open.take());
    }

    pub fn add_call(&mut self, call: &Call<'_>, time: Stretch, counts: bool, log: &mut Log) {
        let role = call.function.role;
        let is_wait = role == Role::Waits || call.command.is_some_and(|its| its.is_blocking);
        if let Some(command) = &call.command {
            if self.commands == 0 {
                // The device stops being idle here, so this call's place must be exact.
                self.close(log);
                self.enqueued = time.0;
            }
            let name = command.name;
            let is_read = || READING_WORDS.iter().any(|word| name.text.contains(word));
            self.commands += 1;
            self.kernels += u64::from(name.kind == CommandKind::Kernel);
            self.has_result |= name.kind == CommandKind::Transfer && is_read();
        }
        if is_wait {
            self.close(log);
            self.add_wait(call, time, counts, log);
        }
        // The call around it stands for its time.
        if call.depth > 0 {
            return;
        }
        let state = State::of_call(role);
        let work = HostWork::new(time, state, counts, is_wait);
        match &mut self.open {
            Some(open)
                if (open.state, open.counts) == (state, counts)
                    && time.1.saturating_sub(open.time.0) <= JOINED_NS =>
            {
                open.time.1 = open.time.1.saturating_add(time.1.saturating_sub(time.0));
            }
            open => log.host.extend(open.replace(work)),
        }
        if is_wait || time.1.saturating_sub(time.0) > JOINED_NS {
            self.close(log);
        }
    }

    fn add_wait(&mut self, call: &Call<'_>, time: Stretch, counts: bool, log: &mut Log) {
        let has_result = take(&mut self.has_result);
        match (take(&mut self.commands), take(&mut self.kernels)) {
            (0, _) => {}
            (..=LONE_COMMANDS, ..=1) => {
                self.lone_waits_in_a_row = HABIT.min(self.lone_waits_in_a_row + 1);
                log.waits.extend(counts.then(|| LoneWait {
                    enqueued: self.enqueued,
                    time,
                    place: Place::of(call),
                    is_habit: self.lone_waits_in_a_row == HABIT,
                    has_result,
                }));
            }
            _ => self.lone_waits_in_a_row = 0,
        }
    }
}
