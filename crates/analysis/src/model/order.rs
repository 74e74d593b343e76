//! What orders one command after another: an in-order queue, a wait list, a barrier, or a wait on the host.
//!
//! All threads count as one host. A wait that has returned on any of them comes before every later call.

use std::rc::Rc;

use record::{Action, Call, Detail};
use rustc_hash::FxHashMap;

use super::past::{Past, Stamp};
use crate::SharedMap;
use crate::evidence::Place;

/// Only a program that leaks them has more. Those that are forgotten leave the order in doubt.
const MAX_EVENTS: usize = 1 << 15;

/// How an earlier command stands to the present one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordered {
    /// By their queue, a wait list or a barrier.
    OnDevice,
    /// Only because the host has waited for it.
    ByHost,
    Perhaps,
    No,
}

#[derive(Clone, Debug, Default)]
struct Queue {
    /// Its id, with the serial of its last command.
    last: Stamp,
    /// As in its commands' records.
    number: u32,
    is_out_of_order: bool,
    /// What comes before each further command, and what comes before any of those that it has had.
    before_next: Past,
    before_any: Past,
}

#[derive(Clone, Debug, Default)]
pub struct Order {
    /// Without that, only the queue of each command is known.
    has_wait_lists: bool,
    pub serial: u64,
    /// By handle.
    queues: FxHashMap<u64, Queue>,
    queue_count: u32,
    /// Each with its own command.
    events: SharedMap<u64, Rc<Past>>,
    /// The user events that have not been set, each with its creation.
    pub unset: SharedMap<u64, Place>,
    has_had_user_event: bool,
    /// Those that had not been set at a gap. Any queue may be waiting for them.
    unset_at_gap: Vec<u64>,
    /// What the host has waited for, and what a callback may have told it of.
    host: Past,
    called_back: Past,
    /// Of the command at hand.
    present: Past,
}

impl Order {
    pub fn new(has_wait_lists: bool) -> Self {
        Self {
            has_wait_lists,
            ..Self::default()
        }
    }

    pub fn forget_queue(&mut self, handle: u64) {
        self.queues.remove(&handle);
    }

    pub fn forget_event(&mut self, handle: u64) {
        self.events.remove_mut(&handle);
    }

    pub fn set_out_of_order(&mut self, handle: u64) {
        self.queue(handle).is_out_of_order = true;
    }

    fn queue(&mut self, handle: u64) -> &mut Queue {
        self.queues.entry(handle).or_insert_with(|| {
            self.queue_count += 1;
            let mut queue = Queue::default();
            queue.last.queue = self.queue_count;
            queue
        })
    }

    /// Calls are missing that may have ordered any command so far. Returns one that stands for their commands, and is over.
    pub fn pass_gap(&mut self) -> Stamp {
        (self.serial, self.queue_count) = (self.serial + 1, self.queue_count + 1);
        let dropped = Stamp {
            serial: self.serial,
            queue: self.queue_count,
        };
        self.host.doubt = self.serial;
        self.host.add_prefix(dropped);
        self.unset_at_gap = self.unset.keys().copied().collect();
        dropped
    }

    /// For a call that submits no command.
    pub fn follow(&mut self, call: &Call<'_>, waits: &[u64]) {
        let first = call.arguments.first().copied().unwrap_or(0);
        match call.function.action {
            Action::Finish => {
                if let Some(queue) = self.queues.get(&first) {
                    self.host.join(&queue.before_any);
                    self.host.join(&queue.before_next);
                    self.host.add_prefix(queue.last);
                }
            }
            Action::WaitForEvents => self.host.join(&self.past_of(waits)),
            Action::AskForStatus if call.detail != Detail::IsOver => {}
            Action::AskForStatus | Action::AskForTimes => {
                self.events.get(&first).inspect(|past| self.host.join(past));
            }
            Action::SetCallback => self.called_back.join(&self.past_of(&[first])),
            Action::MakeUserEvent => {
                let (handle, mut past) = (call.made.unwrap_or(0), Past::default());
                past.gates.push(handle);
                self.add_event(handle, past);
                if self.unset.size() < MAX_EVENTS {
                    self.unset.insert_mut(handle, Place::of(call));
                }
                self.has_had_user_event = true;
            }
            Action::SetUserEvent => {
                self.unset.remove_mut(&first);
                self.unset_at_gap.retain(|&event| event != first);
            }
            Action::Barrier => {
                let mut past = self.past_of(waits);
                let queue = self.queue(first);
                if waits.is_empty() {
                    past.join(&queue.before_any);
                    past.add_prefix(queue.last);
                }
                queue.before_next.join(&past);
            }
            _ => {}
        }
    }

    /// An event that we do not know may stand for any earlier command.
    fn past_of(&self, events: &[u64]) -> Past {
        let mut past = Past::default();
        for event in events {
            match self.events.get(event) {
                Some(known) => past.join(known),
                None => past.doubt = self.serial,
            }
        }
        past
    }

    fn add_event(&mut self, handle: u64, past: Past) {
        if self.events.size() >= MAX_EVENTS {
            self.events = SharedMap::default();
        }
        self.events.insert_mut(handle, Rc::new(past));
    }

    /// Makes the call's command the one at hand. Returns it, and whether its queue is in order.
    pub fn enqueue(&mut self, call: &Call<'_>, number: u32, waits: &[u64]) -> (Stamp, bool) {
        let handle = call.argument("queue").or_else(|| self.handle_of(number));
        let (action, listed) = (call.function.action, self.past_of(waits));
        let mut past = std::mem::take(&mut self.present);
        let (unset, serial) = (self.unset.clone(), self.serial + 1);
        let queue = self.queue(handle.unwrap_or(number.into()));
        queue
            .before_next
            .gates
            .retain(|gate| unset.contains_key(gate));
        past.clear();
        past.join(&queue.before_next);
        past.join(&listed);
        past.gates.retain(|gate| unset.contains_key(gate));
        if action == Action::WaitForSignal {
            past.doubt = serial - 1;
        }
        let follows_all = matches!(action, Action::Marker | Action::Barrier) && waits.is_empty();
        let is_in_order = !queue.is_out_of_order;
        (queue.last.serial, queue.number) = (serial, number);
        if is_in_order || follows_all {
            past.join(&queue.before_any);
            past.add_prefix(queue.last);
        } else {
            queue.before_any.join(&past);
            past.add_single(serial);
        }
        if is_in_order || action == Action::Barrier {
            queue.before_next.join(&past);
        }
        let stamp = queue.last;
        (self.serial, self.present) = (serial, past);
        (stamp, is_in_order)
    }

    /// Ends the command at hand.
    pub fn submit(&mut self, is_blocking: bool, event: Option<u64>) {
        if let Some(event) = event.filter(|_| self.has_wait_lists) {
            self.add_event(event, self.present.clone());
        }
        if is_blocking {
            self.host.join(&self.present);
        }
    }

    /// Whether the host may do anything before the command at hand can start.
    pub fn is_gated(&self) -> bool {
        !self.present.gates.is_empty()
            || !self.unset_at_gap.is_empty()
            || (self.has_had_user_event && !self.has_wait_lists)
    }

    /// `was_gated` if the earlier command may have been held back until after the present one.
    pub fn of(&self, earlier: Stamp, was_gated: bool) -> Ordered {
        let is_in_doubt = || {
            let pasts = [&self.present, &self.host, &self.called_back];
            !self.has_wait_lists
                || was_gated
                || self.is_gated()
                || pasts.iter().any(|past| past.may_have(earlier))
        };
        if self.present.has(earlier) {
            Ordered::OnDevice
        } else if self.host.has(earlier) {
            Ordered::ByHost
        } else if is_in_doubt() {
            Ordered::Perhaps
        } else {
            Ordered::No
        }
    }

    /// Whether the host knows that.
    pub fn is_over(&self, command: Stamp) -> bool {
        self.host.has(command)
    }

    fn handle_of(&self, number: u32) -> Option<u64> {
        let found = self.queues.iter().find(|(_, queue)| queue.number == number);
        found.map(|(&handle, _)| handle)
    }

    /// The creation of a user event that has not been set, and holds back a command of that queue.
    pub fn gate_of(&self, number: u32) -> Option<Place> {
        let queue = self.queues.get(&self.handle_of(number)?)?;
        let mut gates = queue
            .before_next
            .gates
            .iter()
            .chain(&queue.before_any.gates);
        gates.find_map(|gate| self.unset.get(gate).copied())
    }
}
