//! Lays what the host and the devices did side by side in time.
//!
//! Records come in no order of time, so they wait in a log. When that has grown long, its older half is
//! swept into the figures. A run that is never swept before its end is exact.

mod counters;
mod log;
mod shares;
mod starving;
mod stretches;
mod waiting;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

pub use counters::Counters;
use log::{DeviceWork, State};
pub use log::{Log, Reading, Scope, ThreadLog};
pub use shares::Shares;
use starving::Gaps;
use stretches::Stretches;

use crate::evidence::{Ledger, device_of};

#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub log: Log,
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
    pub first_delays: FxHashMap<u64, u64>,
    /// What was swept as the program's own time, and has turned out to be something else.
    pub corrected_ns: u64,
}

impl Activity {
    pub fn sweep_older_half(&mut self, scope: &Scope) {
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

    /// The last moment that the log tells of.
    pub fn known_until(&self) -> u64 {
        let host = self.log.host.iter().map(|work| work.time.1);
        let commands = self.log.commands.iter().map(DeviceWork::known_until);
        host.chain(commands).fold(self.swept, u64::max)
    }

    pub fn sweep_until(&mut self, scope: &Scope, end: u64) {
        self.end_unknown();
        self.sweep(scope, end);
    }

    /// Puts the commands in the order of their calls. One that could not be timed is taken to run until
    /// the device starts one that was enqueued later.
    fn end_unknown(&mut self) {
        let commands = &mut self.log.commands;
        commands.sort_by_key(|command| (command.enqueued, command.key));
        if commands.iter().any(|command| command.time.1 == u64::MAX) {
            let mut next_start = BTreeMap::new();
            for command in commands.iter_mut().rev() {
                let next = next_start.entry(device_of(command.key)).or_insert(u64::MAX);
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
        let [tracing, building, allocating, calling] = [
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
                .entry(device_of(command.key))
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
                none,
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
                    .filter(|command| device_of(command.key) == device && is_shown(command.counts))
            };
            let [kernels, transfers, others, unknown] = [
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
                let its = (device_of(command.key), command.counts);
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
