//! What the host and the devices did, and when.

use record::time::HostTime;
use record::{Call, CommandKind, Fault, Metric, Role, Timed};

use crate::evidence::{Key, Place};
use crate::stretches::Stretch;

/// Short calls within this time are noted as one, of their total length.
const JOINED_NS: u64 = 200_000;
/// A wait is for a single launch if no more commands than this came with it.
const LONE_COMMANDS: u32 = 3;
/// That many such waits in a row make a habit.
const HABIT: u32 = 4;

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

pub const STATES: usize = State::Calling as usize + 1;

/// The part of a run that a summary is of.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scope {
    pub began: HostTime,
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

    pub fn add_work(&mut self, time: Stretch, state: State, counts: bool) {
        self.host.push(HostWork {
            time,
            state,
            counts,
            is_wait: false,
        })
    }

    pub fn add_command(&mut self, scope: &Scope, command: &Timed<'_>, key: Key, counts: bool) {
        let enqueued = scope.elapsed(command.enqueued);
        let (queued, time, state) = match command.timing {
            Ok(timing) => {
                let (start, end) = (timing.span.start, timing.span.end);
                let queued = timing
                    .waited_ns
                    .map_or(0, |ns| scope.elapsed(start - ns as i64));
                let state = match command.name.kind {
                    CommandKind::Kernel => State::Kernel,
                    CommandKind::Transfer => State::Transfer,
                    CommandKind::Other => State::OtherCommand,
                };
                (
                    queued.max(enqueued),
                    (scope.elapsed(start), scope.elapsed(end)),
                    state,
                )
            }
            Err(Fault::UntimedMarker) => return,
            Err(_) => (enqueued, (enqueued, u64::MAX), State::Unknown),
        };
        self.commands.push(DeviceWork {
            enqueued,
            queued,
            time,
            key,
            stack: command.stack,
            state,
            counts,
        });
    }
}

/// What one stream's next calls depend on.
#[derive(Debug, Default)]
pub struct Stream {
    /// The calls that further ones may join.
    open: Option<HostWork>,
    /// Since the last wait: when the first command was enqueued, and how many commands and kernels.
    enqueued: u64,
    commands: u32,
    kernels: u32,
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
            self.commands = self.commands.saturating_add(1);
            self.kernels = self
                .kernels
                .saturating_add((command.name.kind == CommandKind::Kernel).into());
            self.has_result |= command.name.kind == CommandKind::Transfer
                && ["Read", "Map", "Memcpy"]
                    .iter()
                    .any(|word| command.name.text.contains(word));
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
        match &mut self.open {
            Some(open)
                if (open.state, open.counts) == (state, counts)
                    && time.1.saturating_sub(open.time.0) <= JOINED_NS =>
            {
                open.time.1 = open.time.1.saturating_add(time.1.saturating_sub(time.0));
            }
            open => log.host.extend(open.replace(HostWork {
                time,
                state,
                counts,
                is_wait,
            })),
        }
        if is_wait || time.1.saturating_sub(time.0) > JOINED_NS {
            self.close(log);
        }
    }

    fn add_wait(&mut self, call: &Call<'_>, time: Stretch, counts: bool, log: &mut Log) {
        let has_result = std::mem::take(&mut self.has_result);
        match (
            std::mem::take(&mut self.commands),
            std::mem::take(&mut self.kernels),
        ) {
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
