//! Gives the problems their names and sites.

use itertools::{Itertools, chain};
use record::text::StatusName;
use record::{Action, ObjectKind, Role};

use super::{Conclusions, Tally};
use crate::evidence::Place;
use crate::questions::{Failure, Leak, Race};
use crate::summary::{Problem, Trouble, UnreturnedEntry};

/// A call is stuck if it has lasted this long, and so many times as long as any other of its function.
const STUCK_NS: u64 = 500_000_000;
const STUCK_TIMES: u64 = 4;
/// A build may well take longer than that.
const STUCK_BUILD_NS: u64 = 60_000_000_000;

impl Tally {
    pub(super) fn problems(&self, all: &Conclusions<'_>) -> Vec<Problem> {
        let questions = all.questions;
        let stuck = all
            .unreturned
            .iter()
            .filter_map(|call| self.stuck(call, all));
        let failures = questions
            .failures
            .0
            .iter()
            .map(|(failure, (count, reason))| Problem {
                count: *count,
                detail: reason.clone(),
                ..self.failure(failure, all)
            });
        // These two rest on something that did not happen.
        let races = questions.races.0.iter().filter(|_| !all.model.is_blind);
        let races = races.map(|(&places, &race)| self.race(places, race, all));
        // The time that was dropped may have shown that a pile is cleaned up now and then.
        let is_whole = all.has_ended && !all.has_lost_records && !all.model.has_gap;
        let leaks = is_whole.then(|| questions.leaks.found(all.model));
        let leaks = leaks.into_iter().flatten().map(|leak| self.leak(leak, all));
        Problem::added_up(chain!(stuck, failures, races, leaks))
    }

    fn problem(&self, cause: Trouble, place: Place, all: &Conclusions<'_>) -> Problem {
        Problem {
            cause,
            location: self.locate(place, &all.catalog.stacks),
            path: all.catalog.stacks.path(place.stack),
            ..Problem::default()
        }
    }

    fn failure(&self, failure: &Failure, all: &Conclusions<'_>) -> Problem {
        let mut problem = self.problem(Trouble::FailedCall, failure.place, all);
        if failure.is_on_device {
            problem.cause = Trouble::FailedCommand;
        } else if Role::of(&problem.location.name) == Role::Builds {
            problem.cause = Trouble::FailedBuild;
        }
        Problem {
            kernel: failure.kernel.clone(),
            error: Some(StatusName(failure.status).to_string()),
            ..problem
        }
    }

    fn race(&self, (later, earlier): (Place, Place), race: Race, all: &Conclusions<'_>) -> Problem {
        let cause = if race.has_one_queue {
            Trouble::RaceInQueue
        } else {
            Trouble::RaceOfQueues
        };
        Problem {
            count: race.count,
            is_guess: !race.is_sure,
            other: Some(self.locate(earlier, &all.catalog.stacks)),
            ..self.problem(cause, later, all)
        }
    }

    fn leak(&self, leak: Leak, all: &Conclusions<'_>) -> Problem {
        Problem {
            count: leak.count,
            bytes: leak.bytes,
            detail: ObjectKind::ALL[leak.kind as usize].1.into(),
            ..self.problem(Trouble::Leak, leak.place, all)
        }
    }

    fn stuck(
        &self,
        (call, stack): &(UnreturnedEntry, u32),
        all: &Conclusions<'_>,
    ) -> Option<Problem> {
        let (name, stacks, order) = (&call.location.name, &all.catalog.stacks, &all.model.order);
        let longest_ns = self
            .calls
            .values()
            .find(|its| its.entry.name == *name)
            .map_or(0, |its| its.longest_ns)
            .max(self.outside.longest_ns(name));
        let least_ns = match Role::of(name) {
            Role::Builds | Role::MayBuild => STUCK_BUILD_NS,
            _ => STUCK_NS,
        };
        let for_ns = call
            .for_ns
            .filter(|&ns| ns >= least_ns.max(longest_ns.saturating_mul(STUCK_TIMES)))?;

        // A thread may be meant to wait while others work.
        let last_call = all.activity.last_call;
        let has_gone_on = last_call > 0 && all.ended_ns.saturating_sub(last_call) < for_ns / 2;
        let is_wait = matches!(Role::of(name), Role::Waits | Role::Enqueues);
        let gates = all
            .never_finished
            .iter()
            .filter_map(|its| order.gate_of(its.queue));
        let running = all
            .never_finished
            .iter()
            .filter(|its| order.gate_of(its.queue).is_none());
        // `clFinish` cannot wait for an event that holds no command back.
        let unset = order
            .unset
            .values()
            .copied()
            .filter(|_| Action::of(name) != Action::Finish)
            .sorted();
        let causes = chain!(
            gates.map(|gate| (Trouble::StuckOnEvent, gate)),
            running
                .min_by_key(|its| its.enqueued)
                .map(|its| (Trouble::StuckOnCommand, its.place)),
            unset.map(|gate| (Trouble::StuckOnEvent, gate)),
        );
        let causes = Vec::from_iter(causes.filter(|_| is_wait));
        Some(Problem {
            cause: causes.first().map_or(Trouble::StuckInDriver, |its| its.0),
            count: 1,
            // The call's arguments have no record, so it may be waiting for any of them.
            is_guess: !causes.iter().all_equal() || has_gone_on,
            location: call.location.clone(),
            path: stacks.path(*stack),
            other: causes.first().map(|&(_, place)| self.locate(place, stacks)),
            for_ns,
            ..Problem::default()
        })
    }
}
