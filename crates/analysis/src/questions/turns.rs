//! `taking-turns`: commands that ran one after the other, though nothing that they read or write requires that.
//!
//! It schedules the commands again, each as early as its data and its engine allow. An engine is a device, or the
//! copy engine of a device that has memory of its own.

use std::collections::VecDeque;

use record::overlap::Busy;
use record::time::{HostTime, Span};
use record::{Action, Call, Detail, Role, Selection, Timed};
use rustc_hash::FxHashMap;

use crate::evidence::{Evidence, Key, Ledger, Place};
use crate::model::{Model, Step};
use crate::summary::Mistake;

/// No command is moved ahead of more than this many.
const REACH: usize = 16;
const MAX_PENDING: usize = 1 << 16;
/// The host may base its next commands on a smaller result at a glance.
const BULK_BYTES: u64 = 1 << 20;
/// No host looks through its memory faster, and no call follows another sooner.
const READ_BYTES_PER_NS: u64 = 50;
const GLANCE_NS: u64 = 100_000;

/// A device's id, and whether it is its copy engine.
type Engine = (u32, bool);

#[derive(Debug, Default)]
pub struct Turns {
    devices: u32,
    /// In the order of their calls. The first waits for its time.
    pending: VecDeque<Node>,
    /// The times of the others, by id.
    times: FxHashMap<u64, Option<Span>>,
    /// The next command may depend on all earlier ones.
    is_cut: bool,
    /// The device and the size of the last result, and when the host got it.
    result: Option<(u32, u64, Option<HostTime>)>,
    schedule: Schedule,
}

#[derive(Debug)]
struct Node {
    id: u64,
    serial: u64,
    engine: Engine,
    place: Place,
    /// `None` if it may depend on every earlier command.
    after: Option<Vec<u64>>,
}

#[derive(Debug, Default)]
struct Schedule {
    /// The serial, the engine and the end of each of the last commands.
    recent: VecDeque<(u64, Engine, u64)>,
    /// No further command starts before the first, and none so far ends after the second.
    floor: u64,
    end: u64,
    /// When any device really was busy.
    busy: Busy<256>,
    /// What the real run has overlapped, and this schedule has not.
    debt_ns: u64,
}

impl Turns {
    pub fn add_device(&mut self) {
        self.devices += 1;
    }

    pub fn add(&mut self, call: &Call<'_>, step: Option<&Step>, model: &Model) {
        let (action, role) = (call.function.action, call.function.role);
        // A program that reads its commands' times wants each to run alone.
        self.is_cut |=
            role == Role::Builds || matches!(action, Action::MakeContext | Action::AskForTimes);
        if let Some((command, step)) = call.command.zip(step) {
            let (device, has_bus) = (
                command.queue.device.id,
                command.queue.device.bus_bytes_per_ns > 0,
            );
            if let Some((from, bytes, Some(received))) = self.result.take_if(|its| its.2.is_some())
            {
                let has_looked = call.began.since(received) > GLANCE_NS + bytes / READ_BYTES_PER_NS;
                self.is_cut |= has_looked || (from == device && bytes < BULK_BYTES);
            }
            if action.brings_data() {
                let bytes = self
                    .result
                    .map_or(command.bytes, |its| its.1.min(command.bytes));
                self.result = Some((device, bytes, None));
            }
            let is_known = model.has_arguments
                && !(model.is_blind || step.is_opaque || step.is_shared || step.is_gated);
            let is_timed = command.selection != Selection::LeftOut && (has_bus || self.devices > 1);
            let is_cut = std::mem::replace(&mut self.is_cut, !(is_known && is_timed)) || !is_known;
            let earlier = step
                .conflicts
                .iter()
                .map(|its| its.earlier.stamp)
                .chain(step.source_writers.iter().copied());
            if is_timed {
                self.push(Node {
                    id: command.id,
                    serial: step.stamp.serial,
                    engine: (
                        device,
                        has_bus && matches!(action, Action::Read | Action::Write),
                    ),
                    place: Place::of_command(Key::of(command.name, command.queue), call.stack),
                    after: (!is_cut).then(|| earlier.map(|its| its.serial).collect()),
                });
            }
        }
        let is_wait = role == Role::Waits
            || call.detail == Detail::IsOver
            || call.command.is_some_and(|its| its.is_blocking);
        if let Some((.., received)) = self.result.as_mut().filter(|_| is_wait) {
            *received = Some(call.returned);
        }
    }

    fn push(&mut self, mut node: Node) {
        if self.pending.len().max(self.times.len()) >= MAX_PENDING {
            (self.pending, self.times, node.after) = Default::default();
        }
        self.pending.push_back(node);
    }

    pub fn add_time(&mut self, command: &Timed<'_>, ledger: &mut Ledger) {
        if self.pending.is_empty() {
            return;
        }
        self.times
            .insert(command.id, command.timing.ok().map(|timing| timing.span));
        while let Some(span) = self
            .pending
            .front()
            .and_then(|first| self.times.remove(&first.id))
            && let Some(node) = self.pending.pop_front()
        {
            self.schedule.add(&node, span, ledger);
        }
    }
}

impl Schedule {
    fn add(&mut self, node: &Node, span: Option<Span>, ledger: &mut Ledger) {
        let (Some(span), Some(after)) = (span, &node.after) else {
            (self.floor, self.debt_ns) = (self.end, 0);
            return span
                .into_iter()
                .for_each(|span| _ = self.place(node, self.end, span));
        };
        let holds_up = |&&(serial, engine, _): &&(u64, Engine, u64)| {
            engine == node.engine || after.contains(&serial)
        };
        let start = self
            .recent
            .iter()
            .filter(holds_up)
            .map(|its| its.2)
            .fold(self.floor, u64::max);
        let has_one_device = self.recent.iter().all(|its| its.1.0 == node.engine.0);
        if let gain_ns @ 1.. = self.place(node, start, span) {
            let mistake = match has_one_device {
                true => Mistake::TransfersTakeTurns,
                false => Mistake::DevicesTakeTurns,
            };
            ledger.add(mistake, node.place, Evidence::one(gain_ns, 0));
        }
    }

    /// Returns how much less that adds to the schedule than the command added to the real run.
    fn place(&mut self, node: &Node, start: u64, span: Span) -> u64 {
        let length_ns = span.end.since(span.start);
        let real_ns =
            length_ns.saturating_sub(self.busy.add_if_remembered(span.start.0, span.end.0));
        let end = start.saturating_add(length_ns);
        let scheduled_ns = end.saturating_sub(self.end).saturating_add(self.debt_ns);
        (self.end, self.debt_ns) = (self.end.max(end), scheduled_ns.saturating_sub(real_ns));
        self.recent.push_back((node.serial, node.engine, end));
        if self.recent.len() > REACH {
            self.floor = self
                .recent
                .pop_front()
                .map_or(0, |its| its.2)
                .max(self.floor);
        }
        real_ns.saturating_sub(scheduled_ns)
    }
}
