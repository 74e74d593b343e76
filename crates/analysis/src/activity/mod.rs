//! Lays what the host and the devices did side by side in time.
//!
//! Records come in no order of time, so they wait in a log. When that has grown long, its older half is
//! swept into the figures. A run that is never swept before its end is exact.

mod counters;
mod log;
mod shares;
mod starving;
mod waiting;

use std::collections::BTreeMap;

use record::{Record, Role, Sample};
use rustc_hash::FxHashMap;

use counters::Counters;
pub use log::Scope;
use log::{DeviceWork, HostWork, Log, Reading, State, Stream};
use shares::Shares;
use starving::Gaps;

use crate::evidence::{Key, Ledger};
use crate::in_flight::Unfinished;
use crate::limits;
use crate::stretches::{Stretch, Stretches};

const SWEPT_AT: usize = 1 << 18;

#[derive(Debug, Default)]
pub struct Activity {
    log: Log,
    streams: Vec<Stream>,
    /// The figures hold the time until here.
    swept: u64,
    /// By id.
    pub devices: BTreeMap<u32, Shares>,
    /// That of a device that has had no command.
    pub unused: Shares,
    gaps: Gaps,
    pub counters: Counters,
    pub ledger: Ledger,
    /// By kernel, how long no device ran anything between its first call's beginning and its start.
    pub first_delays: FxHashMap<Key, u64>,
    /// What was swept as the program's own time, and has turned out to be something else.
    pub corrected_ns: u64,
}

impl Activity {
    pub fn add(
        &mut self,
        scope: &Scope,
        stream: usize,
        record: &Record<'_>,
        key: Key,
        counts: bool,
    ) {
        let between = |start, end| (scope.elapsed(start), scope.elapsed(end));
        let log = &mut self.log;
        match *record {
            Record::Call(call) => {
                let time = between(call.began, call.returned);
                crate::of_stream(&mut self.streams, stream).add_call(call, time, counts, log);
            }
            Record::Timed(command) => log.add_command(scope, command, key, counts),
            Record::Built(build) => {
                log.add_work(between(build.began, build.ended), State::Building, counts)
            }
            Record::Tracing(work) => {
                log.add_work(between(work.began, work.ended), State::Tracing, counts)
            }
            _ => {}
        }
        self.sweep_if_long(scope);
    }

    pub fn add_sample(&mut self, scope: &Scope, sample: &Sample<'_>) {
        let time = (scope.elapsed(sample.began), scope.elapsed(sample.ended));
        if time.0 < time.1 {
            let (device, values) = (sample.device.id, sample.values);
            let label = self.counters.labels.entry(device);
            label.or_insert_with(|| sample.device.label.clone());
            self.log.readings.push(Reading {
                device,
                time,
                values,
            });
            self.sweep_if_long(scope);
        }
    }

    pub fn add_unreturned(&mut self, role: Role, time: Stretch) {
        let state = match role {
            // Its command has no record, and may have been running.
            Role::Enqueues => State::Unknown,
            _ => State::of_call(role),
        };
        self.log.host.push(HostWork {
            time,
            state,
            counts: false,
            is_wait: role == Role::Waits,
        });
    }

    /// Sweeps all that is left. The `unfinished` commands may have run until the `end`.
    pub fn finish(
        &mut self,
        scope: &Scope,
        unfinished: impl Iterator<Item = Unfinished>,
        end: u64,
    ) {
        (self.streams.iter_mut()).for_each(|stream| stream.close(&mut self.log));
        self.end_unknown();
        self.log.commands.extend(unfinished.map(|command| {
            let enqueued = scope.elapsed(command.enqueued);
            DeviceWork {
                enqueued,
                queued: enqueued,
                time: (enqueued, end.max(enqueued)),
                key: Key::on(command.device),
                stack: 0,
                state: State::Unknown,
                counts: command.counts,
            }
        }));
        self.log.commands.sort_by_key(|command| command.enqueued);
        self.sweep(scope, end);
    }

    fn sweep_if_long(&mut self, scope: &Scope) {
        if self.log.len() < SWEPT_AT {
            return;
        }
        self.end_unknown();
        let Log {
            host,
            commands,
            waits,
            readings,
        } = &self.log;
        let mut ends: Vec<_> = (host.iter().map(|work| work.time.1))
            .chain(commands.iter().map(DeviceWork::known_until))
            .chain(waits.iter().map(|wait| wait.time.1))
            .chain(readings.iter().map(|reading| reading.time.1))
            .collect();
        let middle = ends.len() / 2;
        if middle > 0 {
            // A wait stays with its command.
            let horizon = *ends.select_nth_unstable(middle).1;
            let begun = waits.iter().filter(|wait| wait.enqueued < horizon);
            self.sweep(scope, begun.map(|wait| wait.time.1).fold(horizon, u64::max));
        }
    }

    /// Puts the commands in the order of their calls. One that could not be timed is taken to run until
    /// the device starts one that was enqueued later.
    fn end_unknown(&mut self) {
        let commands = &mut self.log.commands;
        commands.sort_by_key(|command| (command.enqueued, command.key));
        if commands.iter().any(|command| command.time.1 == u64::MAX) {
            let mut next_start = BTreeMap::new();
            for command in commands.iter_mut().rev() {
                let next = next_start.entry(command.key.device).or_insert(u64::MAX);
                match command.state {
                    State::Unknown => command.time.1 = command.time.1.min(*next),
                    _ => *next = command.time.0,
                }
            }
        }
    }

    fn sweep(&mut self, scope: &Scope, horizon: u64) {
        let time = (self.swept, horizon.max(self.swept));
        let (swept, horizon) = time;
        let Log {
            host,
            commands,
            waits,
            readings,
        } = &mut self.log;
        let is_shown = |counts| counts || !scope.is_zone;
        let [unseen, tracing, building, allocating, calling] = [
            State::Unknown,
            State::Tracing,
            State::Building,
            State::Allocating,
            State::Calling,
        ]
        .map(|state| {
            let its = host
                .iter()
                .filter(|work| work.state == state && is_shown(work.counts));
            Stretches::until(horizon, its.map(|work| work.time))
        });

        for command in &*commands {
            self.devices
                .entry(command.key.device)
                .or_insert_with(|| self.unused.clone());
        }
        let none = &Stretches::default();
        let mut corrected_ns = self.unused.add(
            time,
            [
                none,
                none,
                none,
                none,
                &unseen,
                &tracing,
                &building,
                &allocating,
                &calling,
            ],
        );
        for (&device, shares) in &mut self.devices {
            let its = || {
                commands
                    .iter()
                    .filter(|command| command.key.device == device && is_shown(command.counts))
            };
            let [kernels, transfers, others, mut unknown] = [
                State::Kernel,
                State::Transfer,
                State::OtherCommand,
                State::Unknown,
            ]
            .map(|state| {
                Stretches::until(
                    horizon,
                    its()
                        .filter(|command| command.state == state)
                        .map(|command| command.time),
                )
            });
            unknown.add(&unseen);
            let queued = Stretches::until(
                horizon,
                its().map(|command| (command.queued, command.time.0)),
            );
            let states = [
                &kernels,
                &transfers,
                &others,
                &queued,
                &unknown,
                &tracing,
                &building,
                &allocating,
                &calling,
            ];
            corrected_ns = corrected_ns.max(shares.add(time, states));
        }
        self.corrected_ns += corrected_ns;

        let in_calls = Stretches::until(horizon, host.iter().map(|work| work.time));
        self.gaps.find(time, commands, &in_calls, &mut self.ledger);
        let running = Stretches::until(horizon, commands.iter().map(|command| command.time));
        for command in commands
            .iter()
            .filter(|command| command.state == State::Kernel && command.time.0 <= horizon)
        {
            // Commands outside the scope have keys without limit.
            if !command.counts && self.first_delays.len() >= limits::VARIANTS {
                continue;
            }
            let delay = (
                command.enqueued.max(swept).min(command.time.0),
                command.time.0,
            );
            self.first_delays
                .entry(command.key)
                .or_insert_with(|| (delay.1 - delay.0).saturating_sub(running.within(delay)));
        }
        let mut over = Vec::from_iter(waits.extract_if(.., |wait| wait.time.1 <= horizon));
        if !over.is_empty() {
            // Its command may have been swept already.
            over.iter_mut()
                .for_each(|wait| wait.is_habit &= wait.enqueued >= swept);
            let working = host
                .iter()
                .filter(|work| !work.is_wait)
                .map(|work| work.time);
            waiting::charge(
                over,
                &running,
                Stretches::until(horizon, working),
                &mut self.ledger,
            );
        }
        for reading in readings.extract_if(.., |reading| reading.time.1 <= horizon) {
            self.counters.add(&reading, swept, commands);
        }

        self.swept = horizon;
        self.forget_swept();
    }

    fn forget_swept(&mut self) {
        let swept = self.swept;
        self.log.host.retain_mut(|work| {
            work.time.0 = work.time.0.max(swept);
            work.time.1 > swept
        });
        // One endless command stands for all of its device.
        let mut endless = Vec::new();
        self.log.commands.retain_mut(|command| {
            if command.time.1 == u64::MAX && command.enqueued <= swept {
                let its = (command.key.device, command.counts);
                if endless.contains(&its) {
                    return false;
                }
                endless.push(its);
            }
            (command.queued, command.time.0) =
                (command.queued.max(swept), command.time.0.max(swept));
            command.time.1 > swept
        });
    }
}

impl DeviceWork {
    fn known_until(&self) -> u64 {
        if self.time.1 == u64::MAX {
            self.time.0
        } else {
            self.time.1
        }
    }
}
