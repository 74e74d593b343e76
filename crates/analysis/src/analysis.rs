//! The analysis of one process: hands each record to the parts that follow it.

use std::collections::BTreeSet;

use record::time::HostTime;
use record::{Call, Detail, Fault, Header, Record, Role};

use crate::activity::{Activity, Scope};
use crate::catalog::Catalog;
use crate::evidence::Key;
use crate::in_flight::InFlight;
use crate::missed::Missed;
use crate::model::Model;
use crate::questions::Questions;
use crate::slow_zones::SlowZones;
use crate::summary::{Summary, UnreturnedEntry};
use crate::tally::{Conclusions, Tally};

const MAX_UNTRACED: usize = 16;

#[derive(Debug, Default)]
pub struct Analysis {
    header: Header,
    scope: Scope,
    /// Without that, nobody knows when a device was idle.
    times_everything: bool,
    pub(crate) catalog: Catalog,
    pub(crate) in_flight: InFlight,
    tally: Tally,
    activity: Activity,
    slow_zones: SlowZones,
    model: Model,
    questions: Questions,
    /// Only where commands are sampled.
    missed: Option<Missed>,
    /// The thread, the function, when it began and the stack of each.
    unreturned: Vec<(u32, String, Option<HostTime>, u32)>,
    lost_records: u64,
    /// The enqueue functions that the program has looked up, and that we do not know.
    untraced: BTreeSet<String>,
}

/// How the records end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Exit,
    Abrupt,
    /// The program goes on, and may yet use any buffer.
    Excerpt,
    /// As `Excerpt`, and the times of its last commands are yet to come.
    Running,
}

impl Analysis {
    pub fn new(header: &Header, scope: Scope) -> Self {
        Self {
            header: header.clone(),
            scope,
            times_everything: header.selection().is_none(),
            activity: Activity::new(scope),
            model: Model::new(header),
            missed: header.is_sampled().then(|| Missed::new(scope.began)),
            ..Self::default()
        }
    }

    /// Of what this process does from `began` on.
    pub(crate) fn branch(&self, began: HostTime) -> Self {
        let scope = Scope {
            began,
            first_call: self.scope.first_call,
            ..Scope::default()
        };
        let mut branch = Self {
            model: self.model.clone(),
            questions: self.questions.carried_over(),
            untraced: self.untraced.clone(),
            ..Self::new(&self.header, scope)
        };
        if !self.untraced.is_empty() {
            branch.activity.doubt_idle_time(began);
        }
        branch
    }

    /// Streams are small indices. The records of each must come in their order.
    pub fn consume(&mut self, stream: usize, record: &Record<'_>) {
        self.follow(stream, record, true);
    }

    /// For a record outside the scope, which still tells what the device and its memory were doing.
    pub fn pass_over(&mut self, stream: usize, record: &Record<'_>) {
        self.follow(stream, record, false);
    }

    /// `ended` is when the process exited, or else when it was last seen alive.
    pub fn summary(mut self, ended: HostTime, is_whole: bool, wall_ns: u64) -> Summary {
        let catalog = std::mem::take(&mut self.catalog);
        let ending = match is_whole {
            true => Ending::Exit,
            false => Ending::Abrupt,
        };
        self.conclude(&catalog, ended, ending, wall_ns)
    }

    /// For a process that is still running, and was last heard of at `until`.
    pub fn summary_so_far(mut self, until: HostTime, wall_ns: u64) -> Summary {
        let (catalog, in_flight) = (std::mem::take(&mut self.catalog), self.in_flight.counted);
        // They are no commands that could not be timed.
        self.in_flight.counted = 0;
        Summary {
            complete: false,
            running: true,
            in_flight,
            ..self.conclude(&catalog, until, Ending::Running, wall_ns)
        }
    }

    fn follow(&mut self, stream: usize, record: &Record<'_>, counts: bool) {
        let key = match counts {
            true => self.tally.add(record),
            false => Key::of_record(record),
        };
        match *record {
            Record::Call(call) => self.follow_call(stream, call, counts),
            Record::Timed(command) => self.in_flight.remove(command),
            Record::Sample(sample) => self.activity.add_sample(sample),
            Record::Unreturned(its) => {
                let call = (its.thread, its.function.into(), its.began, its.stack);
                self.unreturned.push(call);
            }
            Record::Lost(count) => self.lost_records = self.lost_records.saturating_add(count),
            _ => self.catalog.add(record),
        }
        self.slow_zones.add(stream, record, counts);
        self.model.add(stream, record);
        self.questions.add(stream, record, counts);
        if self.times_everything {
            self.activity.add(stream, record, key, counts);
        }
        if let Some(missed) = &mut self.missed {
            missed.add(stream, record, counts.then_some(key), &self.tally.commands);
        }
    }

    fn follow_call(&mut self, stream: usize, call: &Call<'_>, counts: bool) {
        let (effects, model) = (self.model.add_call(stream, call), &self.model);
        let returned_ns = counts.then(|| self.scope.elapsed(call.returned));
        self.questions
            .add_call(stream, call, &effects, model, returned_ns);
        if self.times_everything {
            let step = effects.step.as_ref().filter(|_| model.has_arguments);
            self.activity.add_call(stream, call, step, counts);
        }
        if !counts {
            self.tally.outside.add(call);
        }
        if let Some(command) = &call.command {
            self.in_flight.add(call, command, counts);
        }
        if call.detail == Detail::Untraced && self.untraced.len() < MAX_UNTRACED {
            (self.untraced.insert(call.text.into()))
                .then(|| self.activity.doubt_idle_time(call.returned));
        }
    }

    /// Counts the time until `ended` for the calls that had not returned by then. Returns each with its stack.
    fn end_calls(&mut self, catalog: &Catalog, ended: HostTime) -> Vec<(UnreturnedEntry, u32)> {
        let mut entries = Vec::new();
        for (thread, name, began, stack) in std::mem::take(&mut self.unreturned) {
            if let Some(began) = began {
                let scope = &self.scope;
                let time = (scope.elapsed(began), scope.elapsed(ended));
                if Some(time.0) == scope.length_ns {
                    continue;
                }
                self.activity.add_unreturned(&name, time);
                if began >= scope.began && !scope.is_zone {
                    self.tally.add_unreturned(&name, stack, ended.since(began));
                    if matches!(Role::of(&name), Role::Builds | Role::MayBuild) {
                        self.questions.builds.add_time(began, ended);
                    }
                }
            }
            let entry = UnreturnedEntry {
                process: None,
                thread,
                location: catalog.stacks.locate(&name, stack),
                for_ns: began.map(|began| ended.since(began)),
            };
            entries.push((entry, stack));
        }
        entries.sort_by_key(|(entry, _)| (std::cmp::Reverse(entry.for_ns), entry.thread));
        entries
    }

    pub(crate) fn conclude(
        mut self,
        catalog: &Catalog,
        ended: HostTime,
        ending: Ending,
        wall_ns: u64,
    ) -> Summary {
        let (unreturned, has_lost) = (self.end_calls(catalog, ended), self.lost_records > 0);
        let cause = match ending {
            _ if has_lost => "their times are missing, and records were lost",
            Ending::Abrupt => "the process ended before their times were collected",
            Ending::Exit | Ending::Excerpt | Ending::Running => Fault::Unfinished.cause(),
        };
        self.tally.add_untimed(cause, self.in_flight.counted);
        self.tally.overhead.price(&catalog.event_costs);
        if let Some(missed) = self.missed.take() {
            missed.finish(&mut self.tally.commands);
        }

        let ended_ns = self.scope.elapsed(ended);
        let unfinished = (self.in_flight.oldest()).filter(|_| self.times_everything);
        self.activity.finish(unfinished, ended_ns);
        self.questions.finish(&self.model, ending == Ending::Exit);
        let conclusions = Conclusions {
            catalog,
            has_time_axis: !self.scope.is_zone,
            times_everything: self.times_everything,
            has_lost_records: has_lost,
            ended_ns,
            activity: &self.activity,
            model: &self.model,
            questions: &self.questions,
            unreturned: &unreturned,
            never_finished: self.in_flight.never_finished(),
            has_ended: matches!(ending, Ending::Exit | Ending::Abrupt),
        };
        let summary = Summary {
            complete: ending != Ending::Abrupt && !has_lost,
            lost_records: self.lost_records,
            applied: catalog.applied.clone(),
            unreturned: unreturned.iter().map(|its| its.0.clone()).collect(),
            untraced: self.untraced.into_iter().collect(),
            ..Summary::new(&self.header)
        };
        let mut summary = self.tally.fill_in(summary, &conclusions, wall_ns);
        let process = (&self.header.process, self.scope.first_call);
        (self.slow_zones).name_in(&mut summary.zones, process, has_lost);
        summary
    }
}
