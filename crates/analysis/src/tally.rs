//! The running figures behind a summary.

use std::collections::BTreeMap;

use record::text::StatusName;
use record::{
    CommandKind, CommandName, Consumer, Fault, Function, Header, ObjectKind, Queue, Record,
    Selection, Timed,
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::distribution::Distribution;
use crate::summary::{DeviceEntry, ErrorEntry, HostEntry, Summary, ZoneEntry, add_counts, sum};
use crate::zones::Zones;

/// Any part of one process's records, added up. Parts may be put together in any order.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    /// By function id.
    calls: FxHashMap<u32, Calls>,
    /// By the ids of the device and the name.
    commands: FxHashMap<u64, Commands>,
    zones: Zones,
    blocking_enqueues_ns: u64,
    /// Made less released, by kind.
    objects: [i64; ObjectKind::ALL.len()],
    untimed: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Calls {
    name: String,
    time: Distribution,
    estimated: bool,
    bytes: u64,
    /// Builds begun less builds done. Each has its time when it is done.
    building: i64,
    /// By status.
    errors: BTreeMap<i32, u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Commands {
    name: String,
    kind: CommandKind,
    device: String,
    sub_device: Option<u32>,
    /// Those that are [`Selection::First`].
    first: Part,
    rest: Part,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Part {
    count: u64,
    /// The total is scaled up for these alone.
    left_out: u64,
    bytes: u64,
    overlap_ns: u64,
    time: Distribution,
    wait: Distribution,
}

impl Consumer for Tally {
    #[inline(always)]
    fn consume(&mut self, record: &Record<'_>) {
        match *record {
            Record::Call(call) => {
                let calls = self.calls_of(call.function);
                match call.is_building {
                    true => calls.building += 1,
                    false => calls.time.record(call.duration_ns()),
                }
                calls.bytes = calls.bytes.saturating_add(call.bytes);
                if call.status != 0 {
                    add_counts(&mut calls.errors, [(call.status, 1)]);
                }
                if let Some(command) = &call.command {
                    let part = self.part_of(command.name, command.queue, command.selection);
                    part.add(
                        1,
                        u64::from(command.selection == Selection::LeftOut),
                        command.bytes,
                    );
                    if let Some(zones) = call.zones {
                        let level = self.zones.level(zones);
                        level.own.commands += 1;
                        if command.selection == Selection::LeftOut {
                            add_counts(
                                &mut level.left_out,
                                [(key_of(command.name, command.queue), 1)],
                            );
                        }
                    }
                    if command.is_blocking {
                        self.blocking_enqueues_ns =
                            sum([self.blocking_enqueues_ns, call.duration_ns()]);
                    }
                }
            }
            Record::Built(build) => {
                let calls = self.calls_of(build.function);
                calls.time.record(build.ended.since(build.began));
                calls.building -= 1;
            }
            Record::Counted(launches) => {
                let calls = self.calls_of(launches.function);
                calls.time.record_many(launches.each_ns, launches.count);
                calls.estimated = true;
                let part = self.part_of(launches.name, launches.queue, Selection::LeftOut);
                part.add(launches.count, launches.count, 0);
            }
            Record::Timed(command) => match command.timing {
                Ok(timing) => {
                    let part = self.part_of(command.name, command.queue, command.selection);
                    part.time.record(timing.duration_ns);
                    part.overlap_ns = part.overlap_ns.saturating_add(timing.overlap_ns);
                    timing.waited_ns.inspect(|&ns| part.wait.record(ns));
                    if let Some(zones) = command.zones {
                        let own = &mut self.zones.level(zones).own;
                        own.device_ns = own.device_ns.saturating_add(timing.duration_ns);
                    }
                }
                Err(fault) => self.count_untimed(fault),
            },
            Record::TimedAgain(&Timed {
                zones: Some(zones),
                timing,
                ..
            }) => {
                self.zones.level(zones).own.merge(&ZoneEntry {
                    commands: 1,
                    device_ns: timing.map_or(0, |timing| timing.duration_ns),
                    ..ZoneEntry::default()
                });
            }
            Record::Zone(zone) => self.zones.level(zone.nesting).own.merge(&ZoneEntry {
                count: 1,
                host_ns: zone.ended.since(zone.began).saturating_sub(zone.shared_ns),
                ..ZoneEntry::default()
            }),
            Record::Made(object) => self.objects[object.kind as usize] += 1,
            Record::Released(object) => self.objects[object.kind as usize] -= 1,
            _ => {}
        }
    }
}

impl Tally {
    /// Empties this tally into `total`. What was in use keeps its memory, and the rest is let go,
    /// so the next move costs only as much as has changed.
    pub fn move_into(&mut self, total: &mut Self) {
        self.calls.retain(|&id, calls| {
            let is_used = calls.time.count() > 0 || calls.building != 0;
            if is_used {
                total
                    .calls
                    .entry(id)
                    .and_modify(|all| all.merge(calls))
                    .or_insert_with(|| calls.clone());
                calls.time.clear();
                calls.errors.clear();
                (calls.bytes, calls.building) = (0, 0);
            }
            is_used
        });
        self.commands.retain(|&id, commands| {
            let is_used = commands.first.is_used() || commands.rest.is_used();
            if is_used {
                let merge = |all: &mut Commands| {
                    all.first.merge(&commands.first);
                    all.rest.merge(&commands.rest);
                };
                total
                    .commands
                    .entry(id)
                    .and_modify(merge)
                    .or_insert_with(|| commands.clone());
                commands.first.clear();
                commands.rest.clear();
            }
            is_used
        });
        self.zones.move_into(&mut total.zones);
        total.blocking_enqueues_ns += std::mem::take(&mut self.blocking_enqueues_ns);
        for (all, own) in total.objects.iter_mut().zip(&mut self.objects) {
            *all += std::mem::take(own);
        }
        add_counts(&mut total.untimed, std::mem::take(&mut self.untimed));
    }

    /// It is not yet marked complete.
    pub fn summary(&self, header: &Header, wall_ns: u64) -> Summary {
        let mut summary = Summary::new(header);
        for calls in self.calls.values() {
            summary
                .errors
                .extend(calls.errors.iter().map(|(&status, &count)| ErrorEntry {
                    function: calls.name.clone(),
                    error: StatusName(status).to_string(),
                    count,
                }));
            let mut time = calls.time.clone();
            if calls.building > 0 {
                time.record_many(0, calls.building as u64);
            }
            summary.host.push(HostEntry {
                name: calls.name.clone(),
                errors: sum(calls.errors.values().copied()),
                estimated: calls.estimated,
                bytes: calls.bytes,
                time,
            });
        }
        summary.device = self
            .commands
            .values()
            .map(Commands::entry)
            .filter(|entry| entry.count > 0)
            .collect();
        summary.zones = self.zones.entries(|key, count| {
            self.commands
                .get(&key)
                .map_or(0, |commands| commands.time_of(count))
        });
        let held = ObjectKind::ALL
            .iter()
            .zip(self.objects)
            .filter(|&(_, count)| count > 0);
        summary.unreleased = held
            .map(|(&(_, kind), count)| (kind.into(), count as u64))
            .collect();
        summary.untimed = self.untimed.clone();
        summary.sort();
        summary.add_up(wall_ns, self.blocking_enqueues_ns);
        summary
    }

    #[inline]
    fn calls_of(&mut self, function: &Function) -> &mut Calls {
        self.calls.entry(function.id).or_insert_with(|| Calls {
            name: function.name.to_string(),
            ..Calls::default()
        })
    }

    #[inline(always)]
    fn part_of(&mut self, name: &CommandName, queue: &Queue, selection: Selection) -> &mut Part {
        let commands = self
            .commands
            .entry(key_of(name, queue))
            .or_insert_with(|| Commands {
                name: name.text.clone(),
                kind: name.kind,
                device: queue.device.label.clone(),
                sub_device: queue.device.sub_device,
                ..Commands::default()
            });
        match selection {
            Selection::First => &mut commands.first,
            _ => &mut commands.rest,
        }
    }

    #[cold]
    fn count_untimed(&mut self, fault: Fault) {
        add_counts(&mut self.untimed, [(fault.cause().into(), 1)]);
    }
}

#[inline(always)]
fn key_of(name: &CommandName, queue: &Queue) -> u64 {
    u64::from(queue.device.id) << 32 | u64::from(name.id)
}

impl Calls {
    fn merge(&mut self, other: &Self) {
        self.time.merge(&other.time);
        self.estimated |= other.estimated;
        (self.bytes, self.building) = (
            sum([self.bytes, other.bytes]),
            self.building + other.building,
        );
        add_counts(&mut self.errors, other.errors.clone());
    }
}

impl Commands {
    /// An estimate for so many that were left out.
    fn time_of(&self, count: u64) -> u64 {
        let timed = if self.rest.time.count() > 0 {
            &self.rest.time
        } else {
            &self.first.time
        };
        scaled(timed.total_ns(), count, timed.count())
    }

    /// A first command stands only for itself, unless no other was timed.
    fn entry(&self) -> DeviceEntry {
        let mut all = self.rest.clone();
        all.merge(&self.first);
        let total_ns = match self.rest.time.count() {
            0 => all.estimate(),
            _ => sum([self.rest.estimate(), self.first.estimate()]),
        };
        DeviceEntry {
            name: self.name.clone(),
            device: self.device.clone(),
            sub_device: self.sub_device,
            kind: self.kind,
            // Part of a run may hold the time of a command without its call.
            count: all.count.max(all.time.count()),
            timed: all.time.count(),
            total_ns,
            overlap_ns: scaled(
                all.overlap_ns.min(all.time.total_ns()),
                total_ns,
                all.time.total_ns(),
            ),
            estimated: all.time.count() > 0 && all.left_out > 0,
            bytes: all.bytes,
            time: all.time,
            wait: all.wait,
        }
    }
}

impl Part {
    #[inline]
    fn add(&mut self, count: u64, left_out: u64, bytes: u64) {
        self.count = self.count.saturating_add(count);
        self.left_out = self.left_out.saturating_add(left_out);
        self.bytes = self.bytes.saturating_add(bytes);
    }

    fn merge(&mut self, other: &Self) {
        self.add(other.count, other.left_out, other.bytes);
        self.overlap_ns = sum([self.overlap_ns, other.overlap_ns]);
        self.time.merge(&other.time);
        self.wait.merge(&other.wait);
    }

    fn is_used(&self) -> bool {
        self.count > 0 || self.time.count() > 0
    }

    fn clear(&mut self) {
        (self.count, self.left_out, self.bytes, self.overlap_ns) = (0, 0, 0, 0);
        self.time.clear();
        self.wait.clear();
    }

    fn estimate(&self) -> u64 {
        let timed = self.time.count();
        scaled(self.time.total_ns(), sum([timed, self.left_out]), timed)
    }
}

fn scaled(value: u64, times: u64, over: u64) -> u64 {
    let scaled = (u128::from(value) * u128::from(times)).checked_div(over.into());
    scaled.unwrap_or(0).try_into().unwrap_or(u64::MAX)
}
