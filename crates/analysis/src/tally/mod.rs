//! What adds up over records, and the summary that is made of it.

mod builds;
mod calls;
mod commands;
mod estimate;
mod findings;
mod groups;
mod magnitudes;
mod outside;
mod overhead;
mod places;
mod problems;
mod rows;
mod summarize;
mod transfers;
mod uses;
mod zones;

use std::collections::BTreeMap;

use record::{Action, Call, Command, Function, ObjectKind, Record, Selection, Timed};
use rustc_hash::FxHashMap;

use crate::evidence::Key;
use crate::summary::{add_count, sum};
use calls::Calls;
use outside::Outside;
use overhead::Overhead;
pub use rows::Rows;
pub use summarize::Conclusions;
use zones::Zones;

/// The records in the scope, added up. Their order does not matter.
#[derive(Debug, Default)]
pub struct Tally {
    /// By function id.
    calls: FxHashMap<u32, Calls>,
    pub commands: Rows,
    zones: Zones,
    blocking_enqueues_ns: u64,
    /// Made less released, by kind.
    objects: [i64; ObjectKind::ALL.len()],
    untimed: BTreeMap<String, u64>,
    pub overhead: Overhead,
    pub outside: Outside,
}

impl Tally {
    /// Returns the key under which the record's command has been counted, if it has one.
    pub fn add(&mut self, record: &Record<'_>) -> Key {
        match *record {
            Record::Call(call) => return self.add_call(call),
            Record::Timed(command) => return self.add_time(command),
            Record::Counted(call) => {
                self.calls_of(call.function).add_counted(call.duration_ns);
                if let Some(command) = &call.command {
                    return self.add_command(command, None);
                }
            }
            Record::Built(build) => self.calls_of(build.function).end_build(build),
            Record::TimedAgain(command) => {
                let device_ns = command.timing.map_or(0, |timing| timing.duration_ns);
                self.zones.add_commands(command.zones, 1, device_ns)
            }
            Record::Zone(zone) => self.zones.add_zone(zone),
            Record::Cost(cost) => self.overhead.add(cost),
            Record::Tracing(work) => self.overhead.add_stretch(work),
            Record::Made(object) => self.objects[object.kind as usize] += 1,
            Record::Released(object) => self.objects[object.kind as usize] -= 1,
            _ => {}
        }
        Key::default()
    }

    /// It counts as a call that has lasted `ns`.
    pub fn add_unreturned(&mut self, name: &str, stack: u32, ns: u64) {
        let known = self.calls.iter().find(|(_, its)| its.entry.name == name);
        let id = known.map_or(u32::MAX - self.calls.len() as u32, |(&id, _)| id);
        let calls = self.calls.entry(id).or_insert_with(|| Calls::named(name));
        calls.add_unreturned(stack, ns);
        // Its arguments are not known, but only a blocking transfer lasts.
        if Action::of(name).brings_data() || Action::of(name) == Action::Write {
            self.blocking_enqueues_ns = sum([self.blocking_enqueues_ns, ns]);
        }
    }

    pub fn add_untimed(&mut self, cause: &str, count: u64) {
        if count > 0 {
            add_count(&mut self.untimed, cause.into(), count);
        }
    }

    fn add_call(&mut self, call: &Call<'_>) -> Key {
        self.calls_of(call.function).add(call);
        let Some(command) = &call.command else {
            return Key::default();
        };
        let key = self.add_command(command, Some(call));
        self.zones.add_commands(call.zones, 1, 0);
        if command.selection == Selection::LeftOut {
            let mean_ns = || self.commands.all[&key].magnitudes.time_of(1, None);
            self.zones.add_left_out(call.zones, key, mean_ns);
        }
        if command.is_blocking {
            self.blocking_enqueues_ns = sum([self.blocking_enqueues_ns, call.duration_ns()]);
        }
        key
    }

    /// One that was only counted has no `call`.
    fn add_command(&mut self, command: &Command<'_>, call: Option<&Call<'_>>) -> Key {
        self.overhead.add_command(command);
        let (key, row, uses) = self.commands.row(command.name, command.queue);
        row.add_command(command, call, uses);
        key
    }

    fn add_time(&mut self, command: &Timed<'_>) -> Key {
        let (key, row, uses) = self.commands.row(command.name, command.queue);
        match &command.timing {
            Ok(timing) => {
                row.add_time(command, timing, uses);
                self.zones
                    .add_commands(command.zones, 0, timing.duration_ns);
            }
            Err(fault) => self.add_untimed(fault.cause(), 1),
        }
        key
    }

    fn calls_of(&mut self, function: &Function) -> &mut Calls {
        let new = || Calls::named(&function.name);
        self.calls.entry(function.id).or_insert_with(new)
    }
}
