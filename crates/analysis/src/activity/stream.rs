//! Turns one thread's calls into entries of the log.

use std::mem::take;

use record::{Action, Call, CommandKind, Role, Usage};

use super::log::{HostWork, Log, LoneWait, State};
use crate::evidence::Place;
use crate::model::Step;
use crate::stretches::Stretch;
use crate::summary::Mistake;

/// Short calls within this time are noted as one, of their total length.
pub const JOINED_NS: u64 = 200_000;
/// A wait is for a single launch if no more commands than this came with it.
const LONE_COMMANDS: u64 = 3;
/// That many such waits in a row make a habit.
const HABIT: u32 = 4;

/// What a stream's next calls depend on.
#[derive(Debug, Default)]
pub struct Stream {
    /// The calls that further ones may join.
    open: Option<HostWork>,
    batch: Batch,
    /// The queue of the last command.
    queue: u32,
    lone_waits_in_a_row: u32,
    /// If that was for a single command.
    pub last_wait: Option<Place>,
    /// The last reading with its time, and how long the thread has been in calls since.
    usage: Option<(u64, Usage)>,
    in_calls_ns: u64,
}

/// The commands since the last wait.
#[derive(Debug, Default)]
struct Batch {
    /// When the first was enqueued.
    enqueued: u64,
    commands: u64,
    kernels: u64,
    /// The most likely reason for the wait. The later ones in [`Mistake`] are likelier.
    reason: Option<Mistake>,
    /// Without the wait the program may go wrong.
    needs_wait: bool,
}

impl Stream {
    pub fn close(&mut self, log: &mut Log) {
        log.host.extend(self.open.take());
    }

    /// A command has relied on a wait, which may have been this thread's.
    pub fn break_habit(&mut self) {
        self.lone_waits_in_a_row = 0;
    }

    /// `step` is `None` where the model does not know enough.
    pub fn add_call(
        &mut self,
        call: &Call<'_>,
        step: Option<&Step>,
        (time, counts): (Stretch, bool),
        log: &mut Log,
    ) {
        let (role, action) = (call.function.role, call.function.action);
        let is_wait = role == Role::Waits || call.command.is_some_and(|its| its.is_blocking);
        if let Some(command) = &call.command {
            if self.batch.commands == 0 {
                // The device stops being idle here, so this call's place must be exact.
                self.close(log);
                self.batch.enqueued = time.0;
            }
            self.batch.commands += 1;
            self.batch.kernels += u64::from(command.name.kind == CommandKind::Kernel);
            let is_same_queue = [0, command.queue.number]
                .contains(&std::mem::replace(&mut self.queue, command.queue.number));
            self.batch.needs_wait |= !is_same_queue
                || step.is_some_and(|its| !its.is_in_order || its.is_opaque || its.is_shared);
        }
        let reason = match action {
            _ if action.brings_data() => Some(Mistake::WaitForEachResult),
            Action::Write => Some(Mistake::WaitForEachUpload),
            Action::AskForTimes => Some(Mistake::WaitForEachTime),
            _ => (call.command.is_some() && step.is_none()).then_some(Mistake::WaitOfUnknownUse),
        };
        self.batch.reason = self.batch.reason.max(reason);
        if is_wait {
            self.close(log);
            self.add_wait(call, time, counts, log);
        }
        // The call around it stands for its time.
        if call.depth == 0 {
            self.add_work(
                HostWork::new(time, State::of_call(role, action), counts, is_wait),
                log,
            );
        }
    }

    fn add_work(&mut self, work: HostWork, log: &mut Log) {
        let length_ns = work.time.1.saturating_sub(work.time.0);
        self.in_calls_ns = self.in_calls_ns.saturating_add(length_ns);
        match &mut self.open {
            Some(open)
                if (open.state, open.counts) == (work.state, work.counts)
                    && work.time.1.saturating_sub(open.time.0) <= JOINED_NS =>
            {
                open.time.1 = open.time.1.saturating_add(length_ns);
            }
            open => log.host.extend(open.replace(work)),
        }
        if work.is_wait || length_ns > JOINED_NS {
            self.close(log);
        }
    }

    fn add_wait(&mut self, call: &Call<'_>, time: Stretch, counts: bool, log: &mut Log) {
        let batch = take(&mut self.batch);
        self.last_wait = self.last_wait.filter(|_| batch.commands == 0);
        match (batch.commands, batch.kernels) {
            (0, _) => {}
            (..=LONE_COMMANDS, ..=1) if !batch.needs_wait => {
                self.last_wait = Some(Place::of(call));
                self.lone_waits_in_a_row = HABIT.min(self.lone_waits_in_a_row + 1);
                log.waits.extend(counts.then(|| LoneWait {
                    enqueued: batch.enqueued,
                    time,
                    place: Place::of(call),
                    is_habit: self.lone_waits_in_a_row == HABIT,
                    mistake: batch.reason.unwrap_or(Mistake::WaitAfterEach),
                }));
            }
            _ => self.break_habit(),
        }
    }

    /// The thread is taken to have run first, and to have slept for what its time on a processor leaves of its own time.
    pub fn add_usage(&mut self, at: u64, usage: Usage, log: &mut Log) {
        let in_calls_ns = take(&mut self.in_calls_ns);
        let Some((since, last)) = self.usage.replace((at, usage)) else {
            return;
        };
        let own_ns = at.saturating_sub(since).saturating_sub(in_calls_ns);
        // A thread that has never gone to sleep was only kept waiting for a processor.
        let asleep_ns = match usage.sleeps == last.sleeps {
            true => 0,
            false => own_ns.saturating_sub(usage.running_ns.saturating_sub(last.running_ns)),
        };
        for (time, state) in [
            ((since, at - asleep_ns), State::Running),
            ((at - asleep_ns, at), State::Asleep),
        ] {
            match log.usage.last_mut() {
                _ if time.0 >= time.1 => {}
                Some(last) if (last.state, last.time.1) == (state, time.0) => last.time.1 = time.1,
                _ => log.usage.push(HostWork::new(time, state, true, false)),
            }
        }
    }

    /// Another thread has taken over the stream.
    pub fn forget_usage(&mut self) {
        self.usage = None;
    }
}
