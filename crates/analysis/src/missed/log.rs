//! What the records say of left-out commands, and of when they were over.

use record::time::HostTime;
use record::{Call, Command, Magnitude, Poll, Record, Role, Selection, Timed};
use rustc_hash::FxHashMap;

use super::excess::Stalls;
use crate::evidence::Key;
use crate::of_stream;
use crate::stretches::{Stretch, Stretches};

/// Polls that are further apart are no wait: the program works between them.
const LONGEST_POLL_GAP_NS: u64 = 2_000_000;
const MAX_HANDLES: usize = 1 << 16;

/// Each queue is given by its number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// With no key outside the scope.
    LeftOut(u32, Option<Key>, Magnitude, u64),
    /// It ran in that stretch, so the queue's earlier commands were over by then.
    Timed(u32, Stretch, Selection),
    /// It lasted until then. Without a queue, it was for an event.
    Wait(Option<u32>, u64),
    /// Until now the driver may have held the queue's commands back.
    Flush(u32),
    /// Until now a user event may have held any command back.
    Signal,
    /// A build may have held the driver until then.
    Explained(u64),
}

#[derive(Debug, Default)]
pub struct Log {
    pub began: HostTime,
    /// Each with the time of its call.
    pub events: Vec<(u64, Event)>,
    streams: Vec<Stream>,
    /// The queues' numbers, by handle.
    queues: FxHashMap<u64, u32>,
    pub stalls: Stalls,
}

#[derive(Debug, Default)]
struct Stream {
    /// When its last call with a time returned, and about how long the counted ones since then took.
    returned: u64,
    counted_ns: u64,
    has_left_out: bool,
    /// That of its last command.
    queue: u32,
    polling_since: Option<u64>,
}

impl Log {
    pub fn add(&mut self, stream: usize, record: &Record<'_>, key: Option<Key>) {
        match *record {
            Record::Call(call) => self.add_call(stream, call, key),
            Record::Counted(call) => {
                let its = of_stream(&mut self.streams, stream);
                its.counted_ns = its.counted_ns.saturating_add(call.duration_ns);
                let at = its.returned;
                (call.command).inspect(|command| self.add_command(stream, at, command, key));
            }
            Record::Timed(command) => self.add_time(command),
            Record::Built(build) => {
                let (began, ended) = self.between(build.began, build.ended);
                self.events.push((began, Event::Explained(ended)));
            }
            _ => {}
        }
    }

    /// Returns them in order, and the time in which timed commands and builds may have held up others.
    pub fn take_oldest(&mut self, count: usize) -> (Vec<(u64, Event)>, Stretches) {
        self.events.sort_by_key(|&(at, _)| at);
        let explained = self.events.iter().filter_map(|&(at, event)| match event {
            Event::Timed(_, ran, _) => Some(ran),
            Event::Explained(until) => Some((at, until)),
            _ => None,
        });
        let explained = Stretches::until(u64::MAX, explained);
        (self.events.drain(..count).collect(), explained)
    }

    fn between(&self, start: HostTime, end: HostTime) -> Stretch {
        (start.since(self.began), end.since(self.began))
    }

    fn add_call(&mut self, stream: usize, call: &Call<'_>, key: Option<Key>) {
        let (began, returned) = self.between(call.began, call.returned);
        let its = of_stream(&mut self.streams, stream);
        let gap_ns = began.saturating_sub(std::mem::replace(&mut its.returned, returned));
        let own_ns = gap_ns.saturating_sub(std::mem::take(&mut its.counted_ns));
        if std::mem::take(&mut its.has_left_out) {
            self.stalls.add(own_ns);
        }
        let polling_since = its.polling_since.take();
        let polling_since = polling_since.filter(|_| gap_ns <= LONGEST_POLL_GAP_NS);
        if call.poll == Some(Poll::MoreMayFollow) {
            its.polling_since = polling_since.or(Some(began));
        }
        let (last_queue, handle) = (its.queue, call.arguments.first().copied());
        if call.status != 0 {
            return;
        }

        let named_queue = || self.queues.get(&handle?).copied();
        let (at, event) = match (call.function.role, &call.command, &*call.function.name) {
            (_, Some(command), _) => {
                if self.queues.len() >= MAX_HANDLES {
                    self.queues.clear();
                }
                (self.queues).extend(handle.map(|handle| (handle, command.queue.number)));
                self.add_command(stream, began, command, key);
                if !command.is_blocking {
                    return;
                }
                (began, Event::Wait(Some(command.queue.number), returned))
            }
            (_, _, "clFinish") => (began, Event::Wait(named_queue(), returned)),
            (_, _, "clFlush") => (began, Event::Flush(named_queue().unwrap_or(last_queue))),
            (_, _, "clSetUserEventStatus") => (returned, Event::Signal),
            (Role::Waits, ..) => (began, Event::Wait(None, returned)),
            (Role::Builds | Role::MayBuild, ..) => (began, Event::Explained(returned)),
            _ => match (call.poll, polling_since) {
                (Some(Poll::Last), Some(since)) => (since, Event::Wait(None, returned)),
                _ => return,
            },
        };
        if let Event::Wait(queue, _) = event {
            (self.events).push((at, Event::Flush(queue.unwrap_or(last_queue))));
        }
        self.events.push((at, event));
    }

    fn add_command(&mut self, stream: usize, at: u64, command: &Command<'_>, key: Option<Key>) {
        let (its, queue) = (of_stream(&mut self.streams, stream), command.queue.number);
        its.queue = queue;
        if command.selection == Selection::LeftOut {
            its.has_left_out = true;
            let new = |count| (at, Event::LeftOut(queue, key, command.magnitude, count));
            match self.events.last_mut() {
                Some(last @ &mut (_, Event::LeftOut(.., count))) if *last == new(count) => {
                    *last = new(count + 1)
                }
                _ => self.events.push(new(1)),
            }
        }
    }

    fn add_time(&mut self, command: &Timed<'_>) {
        if let Ok(timing) = command.timing {
            let ran = self.between(timing.span.start, timing.span.end);
            let event = Event::Timed(command.queue.number, ran, command.selection);
            (self.events).push((command.enqueued.since(self.began), event));
        }
    }
}
