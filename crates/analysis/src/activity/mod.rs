//! Lays what the host and the devices did side by side in time.
//!
//! Records come in no order of time, so they wait in a log. When that has grown long, its older half is
//! swept into the figures. A run that is never swept before its end is exact.

mod counters;
mod log;
mod sampled;
mod shares;
mod starving;
mod stream;
mod waiting;

use std::collections::{BTreeMap, BTreeSet};

use record::time::HostTime;
use record::{Action, Call, Record, Role, Sample, Selection};
use rustc_hash::FxHashMap;

use counters::Counters;
pub use log::Scope;
use log::{DeviceWork, HostWork, Log, Reading, State};
use sampled::Sampled;
use shares::Shares;
use starving::{Gaps, Host};
use stream::Stream;

use crate::evidence::{Key, Ledger, Place};
use crate::in_flight::Unfinished;
use crate::limits;
use crate::model::{Ordered, Step};
use crate::stretches::{Stretch, Stretches};

const SWEPT_AT: usize = 1 << 18;

#[derive(Debug, Default)]
pub struct Activity {
    scope: Scope,
    log: Log,
    streams: Vec<Stream>,
    /// The figures hold the time until here.
    swept: u64,
    /// By id.
    pub devices: BTreeMap<u32, Shares>,
    /// That of a device that has had no command.
    pub unused: Shares,
    pub gaps: Gaps,
    pub sampled: Sampled,
    pub counters: Counters,
    pub ledger: Ledger,
    /// By kernel, how long no device ran anything between its first call's beginning and its start.
    /// Time before another command's start counts for that one.
    pub first_delays: FxHashMap<Key, u64>,
    /// What was swept as the program's own time, and has turned out to be something else.
    pub corrected_ns: u64,
    /// The waits that a command has relied on at least once.
    pub needed_waits: BTreeSet<Place>,
    /// When the latest call began that has returned. Zero if that was before the scope.
    pub last_call: u64,
}

impl Activity {
    pub fn new(scope: Scope) -> Self {
        Self {
            scope,
            ..Self::default()
        }
    }

    pub fn add(&mut self, stream: usize, record: &Record<'_>, key: Key, counts: bool) {
        let (scope, log) = (&self.scope, &mut self.log);
        let between = |start, end| (scope.elapsed(start), scope.elapsed(end));
        let work = |start, end, state| HostWork::new(between(start, end), state, counts, false);
        match *record {
            Record::Usage(usage) => crate::of_stream(&mut self.streams, stream).add_usage(
                scope.elapsed(usage.at),
                usage,
                log,
            ),
            Record::Thread(..) => crate::of_stream(&mut self.streams, stream).forget_usage(),
            Record::Timed(command) => log.add_command(scope, command, key, counts),
            Record::ThreadSample(sample) if counts => log.add_sample(scope, sample),
            Record::Built(its) => log.host.push(work(its.began, its.ended, State::Building)),
            Record::Tracing(its) => log.host.push(work(its.began, its.ended, State::Tracing)),
            _ => {}
        }
        self.sweep_if_long();
    }

    /// `step` is `None` where the model does not know enough.
    pub fn add_call(&mut self, stream: usize, call: &Call<'_>, step: Option<&Step>, counts: bool) {
        let time = (
            self.scope.elapsed(call.began),
            self.scope.elapsed(call.returned),
        );
        if step.is_some_and(|step| {
            step.conflicts
                .iter()
                .any(|its| its.ordered != Ordered::OnDevice)
        }) {
            self.needed_waits
                .extend(self.streams.iter().filter_map(|its| its.last_wait));
            self.streams.iter_mut().for_each(Stream::break_habit);
        }
        self.last_call = self.last_call.max(time.0);
        let gated = call.command.filter(|its| {
            its.selection != Selection::LeftOut && step.is_some_and(|step| step.is_gated)
        });
        self.log.gated.extend(gated.map(|its| its.id));
        crate::of_stream(&mut self.streams, stream).add_call(
            call,
            step,
            (time, counts),
            &mut self.log,
        );
        self.sweep_if_long();
    }

    /// From then on the device may be busy with commands that have no record.
    pub fn doubt_idle_time(&mut self, from: HostTime) {
        let time = (self.scope.elapsed(from), u64::MAX);
        self.log
            .host
            .push(HostWork::new(time, State::Unknown, true, false));
    }

    pub fn add_sample(&mut self, sample: &Sample<'_>) {
        let [began, ended] = [sample.began, sample.ended].map(|time| self.scope.elapsed(time));
        if began < ended {
            let label = self.counters.labels.entry(sample.device.id);
            label.or_insert_with(|| sample.device.label.clone());
            self.log.readings.push(Reading {
                device: sample.device.id,
                time: (began, ended),
                values: sample.values,
            });
            self.sweep_if_long();
        }
    }

    pub fn add_unreturned(&mut self, function: &str, time: Stretch) {
        let role = Role::of(function);
        let state = match role {
            // Its command has no record, and may have been running.
            Role::Enqueues => State::Unknown,
            _ => State::of_call(role, Action::of(function)),
        };
        let work = HostWork::new(time, state, false, role == Role::Waits);
        self.log.host.push(work);
    }

    /// Sweeps all that is left. The `unfinished` commands may have run until the `end`.
    pub fn finish(&mut self, unfinished: impl Iterator<Item = Unfinished>, end: u64) {
        (self.streams.iter_mut()).for_each(|stream| stream.close(&mut self.log));
        self.end_unknown();
        self.log.commands.extend(unfinished.map(|its| {
            let enqueued = self.scope.elapsed(its.enqueued);
            DeviceWork::unknown(enqueued, Key::on(its.device), its.counts)
        }));
        self.log.commands.sort_by_key(|command| command.enqueued);
        self.sweep(end);
    }

    fn sweep_if_long(&mut self) {
        if self.log.len() >= SWEPT_AT {
            self.end_unknown();
            let horizon = *self.log.ends().select_nth_unstable(self.log.len() / 2).1;
            // A wait stays with its command.
            let begun = self.log.waits.iter().filter(|wait| wait.enqueued < horizon);
            self.sweep(begun.map(|wait| wait.time.1).fold(horizon, u64::max));
        }
    }

    /// Puts the commands in the order of their calls. One that could not be timed is taken to run until
    /// the device starts one that was enqueued later.
    fn end_unknown(&mut self) {
        let commands = &mut self.log.commands;
        commands.sort_by_key(|command| (command.enqueued, command.key));
        let mut next_start = BTreeMap::new();
        for command in commands.iter_mut().rev() {
            let next = next_start.entry(command.key.device).or_insert(u64::MAX);
            match command.state {
                State::Unknown => command.time.1 = command.time.1.min(*next),
                _ => *next = command.time.0,
            }
        }
    }

    fn sweep(&mut self, horizon: u64) {
        let (swept, horizon) = (self.swept, horizon.max(self.swept));
        self.share_out((swept, horizon));
        let (log, ledger) = (&mut self.log, &mut self.ledger);
        let in_calls = Stretches::until(horizon, log.host.iter().map(|work| work.time));
        let usage = |state| {
            log.usage
                .iter()
                .filter(move |its| its.state == state)
                .map(|its| its.time)
        };
        let mut awake = in_calls.clone();
        awake.extend(horizon, usage(State::Running));
        let mut known = awake.clone();
        known.extend(horizon, usage(State::Asleep));
        let host = Host {
            in_calls: &in_calls,
            running: &awake,
            known: &known,
        };
        let gaps = (self.gaps).find((swept, horizon), &log.commands, &host, ledger);
        self.sampled.sweep((swept, horizon), log, &gaps);

        let running = Stretches::until(horizon, log.commands.iter().map(|its| its.time));
        let mut starts = Vec::from_iter(log.commands.iter().map(|its| its.time.0));
        starts.sort();
        for command in log.commands.iter().filter(|its| its.state == State::Kernel) {
            let start = command.time.0;
            // Commands outside the scope have keys without limit.
            if start <= horizon && (command.counts || self.first_delays.len() < limits::VARIANTS) {
                let idle_ns = || {
                    let earlier = starts[..starts.partition_point(|&its| its < start)].last();
                    let from = command
                        .enqueued
                        .max(swept)
                        .max(earlier.copied().unwrap_or(0))
                        .min(start);
                    (start - from).saturating_sub(running.within((from, start)))
                };
                let delay_ns = || if command.is_gated { 0 } else { idle_ns() };
                self.first_delays
                    .entry(command.key)
                    .or_insert_with(delay_ns);
            }
        }

        let mut over = Vec::from_iter(log.waits.extract_if(.., |wait| wait.time.1 <= horizon));
        // Its command may have been swept already.
        (over.iter_mut()).for_each(|wait| wait.is_habit &= wait.enqueued >= swept);
        let (mut busy, working) = (running.clone(), log.host.iter().filter(|its| !its.is_wait));
        busy.extend(horizon, working.map(|work| work.time));
        waiting::charge(over, &running, &busy, ledger);

        for reading in log.readings.extract_if(.., |its| its.time.1 <= horizon) {
            self.counters.add(&reading, swept, &log.commands);
        }
        self.swept = horizon;
        self.forget_swept();
    }

    fn share_out(&mut self, time: Stretch) {
        let is_shown = |counts| counts || !self.scope.is_zone;
        let usage = self.log.usage.iter().filter(|_| !self.scope.is_zone);
        let host = self
            .log
            .host
            .iter()
            .filter(|work| is_shown(work.counts))
            .chain(usage);
        let on_host = Vec::from_iter(host.map(|work| (work.state, work.time)));
        for command in &self.log.commands {
            let shares = self.devices.entry(command.key.device);
            shares.or_insert_with(|| self.unused.clone());
        }
        let mut corrected_ns = self.unused.add(time, &on_host);
        for (&device, shares) in &mut self.devices {
            let mut states = on_host.clone();
            for its in &self.log.commands {
                if its.key.device == device && is_shown(its.counts) {
                    states.push((State::Queued, (its.queued, its.time.0)));
                    states.push((its.state, its.time));
                }
            }
            corrected_ns = corrected_ns.max(shares.add(time, &states));
        }
        self.corrected_ns += corrected_ns;
    }

    fn forget_swept(&mut self) {
        let swept = self.swept;
        for list in [&mut self.log.host, &mut self.log.usage] {
            list.retain_mut(|work| {
                work.time.0 = work.time.0.max(swept);
                work.time.1 > swept
            });
        }
        // One endless command stands for all of its device.
        let mut endless = BTreeSet::new();
        self.log.commands.retain_mut(|its| {
            (its.queued, its.time.0) = (its.queued.max(swept), its.time.0.max(swept));
            match its.time.1 {
                u64::MAX if its.enqueued <= swept => endless.insert((its.key.device, its.counts)),
                end => end > swept,
            }
        });
    }
}
