//! The figures behind the summary. Each thread keeps its own, and they are merged when asked for.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use tracy_opencl::__layer::{Cause, StatusName, now};
use tracy_opencl_outputs::summary::{CommandTally, DeviceEntry, ErrorEntry, HostEntry};
use tracy_opencl_outputs::{Distribution, Summary};

use crate::layer::Layer;
use crate::names::{CommandName, Function};
use crate::sampling::{Sampler, Unclocked};
use crate::{devices, objects, threads};

/// A device's number and a command name's.
pub type CommandKey = (u32, u32);

#[derive(Default)]
pub struct Commands {
    /// With `--sample`, those timed for being a name's first. They are often slow, and stand for no others.
    pub first: CommandTally,
    pub rest: CommandTally,
    pub sampler: Sampler,
}

impl Commands {
    #[inline]
    pub fn part(&mut self, is_first: bool) -> &mut CommandTally {
        if is_first {
            &mut self.first
        } else {
            &mut self.rest
        }
    }
}

#[derive(Default)]
pub struct Tallies {
    /// By function number.
    host: Vec<Distribution>,
    /// The numbers of the functions whose durations are estimates.
    estimated: BTreeSet<usize>,
    errors: BTreeMap<(usize, i32), u64>,
    pub blocking_enqueues_ns: u64,
    pub commands: FxHashMap<CommandKey, Commands>,
    untimed: BTreeMap<&'static str, u64>,
}

impl Tallies {
    #[inline]
    pub fn count_call(&mut self, function: usize, ns: u64, status: i32) {
        self.of_function(function).record(ns);
        if status != 0 {
            *self.errors.entry((function, status)).or_default() += 1;
        }
    }

    pub fn count_unclocked(&mut self, key: CommandKey, launches: Unclocked) {
        if launches.count > 0 {
            self.of_function(launches.function)
                .record_many(launches.each_ns, launches.count);
            self.estimated.insert(launches.function);
            let tally = &mut self.commands.entry(key).or_default().rest;
            tally.count += launches.count;
            tally.skipped += launches.count;
        }
    }

    pub fn count_untimed(&mut self, cause: Cause) {
        let words = match cause {
            Cause::NoProfiling => "the device refuses profiling",
            Cause::Failed => "the command failed",
            Cause::Unfinished => "unfinished at the end",
            Cause::TooManyPending => "too many unfinished commands",
            Cause::NotRunning => "enqueued while the program was ending",
            _ => "the driver gave no usable times",
        };
        *self.untimed.entry(words).or_default() += 1;
    }

    #[inline]
    fn of_function(&mut self, function: usize) -> &mut Distribution {
        if self.host.len() <= function {
            self.host.resize_with(function + 1, Distribution::new);
        }
        &mut self.host[function]
    }

    fn merge(&mut self, other: &Self) {
        for (function, time) in other.host.iter().enumerate() {
            self.of_function(function).merge(time);
        }
        for (&error, count) in &other.errors {
            *self.errors.entry(error).or_default() += count;
        }
        for (&cause, count) in &other.untimed {
            *self.untimed.entry(cause).or_default() += count;
        }
        for (&key, commands) in &other.commands {
            let merged = self.commands.entry(key).or_default();
            merged.first.merge(&commands.first);
            merged.rest.merge(&commands.rest);
            self.count_unclocked(key, commands.sampler.unclocked());
        }
        self.estimated.extend(&other.estimated);
        self.blocking_enqueues_ns += other.blocking_enqueues_ns;
    }
}

pub fn summary(layer: &Layer) -> Summary {
    let mut all = Tallies::default();
    threads::for_each(|thread| all.merge(&thread.tallies));
    let functions = Function::names();
    let mut summary = Summary::new(&layer.process, &layer.settings);
    for (number, (name, time)) in functions.iter().zip(all.host).enumerate() {
        let errors = all.errors.range((number, i32::MIN)..=(number, i32::MAX));
        summary
            .errors
            .extend(errors.clone().map(|(&(_, status), &count)| ErrorEntry {
                function: name.to_string(),
                error: StatusName(status).to_string(),
                count,
            }));
        let errors = errors.map(|(_, count)| count).sum();
        summary.host.push(HostEntry {
            name: name.to_string(),
            errors,
            estimated: all.estimated.contains(&number),
            time,
        });
    }
    summary.device = all
        .commands
        .into_iter()
        .filter_map(|(key, commands)| device_entry(key, commands))
        .collect();
    summary.untimed = all
        .untimed
        .into_iter()
        .map(|(cause, count)| (cause.to_owned(), count))
        .collect();
    summary.unreleased = objects::unreleased();
    summary.add_up(layer.elapsed(now()), all.blocking_enqueues_ns);
    summary
}

fn device_entry(
    (device, name): CommandKey,
    Commands {
        first, mut rest, ..
    }: Commands,
) -> Option<DeviceEntry> {
    let (name, (label, sub_device)) = (CommandName::numbered(name)?, devices::label(device)?);
    let entry =
        |tally: &CommandTally| DeviceEntry::new(name.text, &label, sub_device, name.kind, tally);
    if rest.time.count() == 0 {
        rest.merge(&first);
        return Some(entry(&rest));
    }
    let mut both = entry(&rest);
    both.merge(&entry(&first));
    Some(both)
}
