//! The running figures behind a summary.

use std::collections::BTreeMap;

use record::{
    CommandName, Consumer, Fault, Function, ObjectKind, Queue, Record, Selection, Stack, Timed,
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::calls::Calls;
use super::commands::{About, Commands};
use super::conclusions::Conclusions;
use super::overhead::Overhead;
use super::zones::Zones;
use crate::evidence::key_of;
use crate::summary::{Costs, ZoneEntry, add_counts, sum};

/// Any part of one process's records, added up. Parts may be put together in any order, but for
/// their conclusions.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    /// By function id.
    pub(super) calls: FxHashMap<u32, Calls>,
    /// By the ids of the device and the name.
    pub(super) commands: FxHashMap<u64, Commands>,
    pub(super) zones: Zones,
    /// By id.
    pub(super) stacks: FxHashMap<u32, Stack>,
    pub(super) blocking_enqueues_ns: u64,
    /// Made less released, by kind.
    pub(super) objects: [i64; ObjectKind::ALL.len()],
    pub(super) untimed: BTreeMap<String, u64>,
    pub(super) overhead: Overhead,
    pub(crate) conclusions: Option<Box<Conclusions>>,
}

impl Consumer for Tally {
    #[inline(always)]
    fn consume(&mut self, record: &Record<'_>) {
        match *record {
            Record::Call(call) => {
                self.calls_of(call.function).add(call);
                if let Some(command) = &call.command {
                    self.commands_of(command.name, command.queue)
                        .add_call(call, command);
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
                if let stack @ 1.. = build.stack {
                    let rest = Costs {
                        host_ns: build.ended.since(build.returned),
                        ..Costs::default()
                    };
                    calls.by_stack.entry(stack).or_default().merge(rest);
                }
            }
            Record::Counted(launches) => {
                self.calls_of(launches.function)
                    .add_counted(launches.count, launches.each_ns);
                self.commands_of(launches.name, launches.queue)
                    .add_counted(launches);
            }
            Record::CountedCalls {
                function,
                count,
                each_ns,
            } => self.calls_of(function).add_counted(count, each_ns),
            Record::Timed(command) => match command.timing {
                Ok(timing) => {
                    self.commands_of(command.name, command.queue)
                        .add_time(command, &timing);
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
            Record::Cost(cost) => self.overhead.add(cost),
            Record::Tracing(work) => {
                self.overhead.noted_ns =
                    sum([self.overhead.noted_ns, work.ended.since(work.began)]);
            }
            Record::Made(object) => self.objects[object.kind as usize] += 1,
            Record::Released(object) => self.objects[object.kind as usize] -= 1,
            Record::Kernel(kernel) => self.commands_of(kernel.name, kernel.queue).describe(kernel),
            Record::Stack(stack) => self.add_stack(stack.clone()),
            _ => {}
        }
    }
}

impl Tally {
    /// Empties this tally into `total`. What was in use keeps its memory, and the rest is let go,
    /// so the next move costs only as much as has changed.
    pub fn move_into(&mut self, total: &mut Self) {
        self.calls.retain(|&id, calls| {
            let is_used = calls.is_used();
            if is_used {
                calls.move_into(
                    total
                        .calls
                        .entry(id)
                        .or_insert_with(|| Calls::named(&calls.name)),
                );
            }
            is_used
        });
        self.commands.retain(|&key, commands| {
            let is_used = commands.is_used();
            if is_used {
                commands.move_into(
                    total
                        .commands
                        .entry(key)
                        .or_insert_with(|| Commands::new(commands.about.clone())),
                );
            }
            is_used
        });
        self.zones.move_into(&mut total.zones);
        self.stacks
            .drain()
            .for_each(|(_, stack)| total.add_stack(stack));
        total.blocking_enqueues_ns += std::mem::take(&mut self.blocking_enqueues_ns);
        for (all, own) in total.objects.iter_mut().zip(&mut self.objects) {
            *all += std::mem::take(own);
        }
        add_counts(&mut total.untimed, std::mem::take(&mut self.untimed));
        total.overhead.merge(std::mem::take(&mut self.overhead));
        total.conclusions = self.conclusions.take().or(total.conclusions.take());
    }

    /// Takes what is told only once in a process from the `whole` of it: stacks, and what kernels are made of.
    pub fn learn_from(&mut self, whole: &Self) {
        self.stacks.extend(whole.stacks.clone());
        for (key, commands) in &mut self.commands {
            commands.kernel = whole.commands.get(key).and_then(|its| its.kernel.clone());
        }
    }

    #[inline]
    fn calls_of(&mut self, function: &Function) -> &mut Calls {
        self.calls
            .entry(function.id)
            .or_insert_with(|| Calls::named(&function.name))
    }

    #[inline(always)]
    fn commands_of(&mut self, name: &CommandName, queue: &Queue) -> &mut Commands {
        self.commands
            .entry(key_of(name, queue))
            .or_insert_with(|| Commands::new(About::new(name, queue)))
    }

    #[cold]
    fn add_stack(&mut self, stack: Stack) {
        if stack.has_names || !self.stacks.contains_key(&stack.id) {
            self.stacks.insert(stack.id, stack);
        }
    }

    #[cold]
    fn count_untimed(&mut self, fault: Fault) {
        add_counts(&mut self.untimed, [(fault.cause().into(), 1)]);
    }
}
