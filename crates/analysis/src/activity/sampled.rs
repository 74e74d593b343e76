//! The samples of the host's threads that were taken while no device had a command.

use std::collections::BTreeMap;

use record::{SampledStacks, Stack};

use super::log::{HostWork, Log, Sample, State};
use super::stream::JOINED_NS;
use crate::evidence::Place;
use crate::limits;
use crate::stretches::{Stretch, Stretches};
use crate::summary::{OwnCode, OwnStack, OwnTime, sum, total};

/// By the id of the innermost frame, and whether that is a guess.
type Times = BTreeMap<(u32, bool), OwnTime>;

#[derive(Debug, Default)]
pub struct Sampled {
    all: Times,
    /// Those in the gaps that each command has ended.
    before: BTreeMap<Place, Times>,
    before_count: usize,
    /// Of those taken during another thread's long call, which the breakdown does not count as own code.
    beside_calls_ns: u64,
}

impl Sampled {
    /// `gaps` ascend, each with the command that has ended it.
    pub fn sweep(&mut self, (swept, horizon): Stretch, log: &mut Log, gaps: &[(Stretch, Place)]) {
        if log.samples.is_empty() {
            return;
        }
        let mut busy = Stretches::until(
            horizon,
            log.commands.iter().map(|its| (its.queued, its.time.1)),
        );
        let long =
            (log.host.iter()).filter(|its| its.time.1.saturating_sub(its.time.0) > JOINED_NS);
        let (ours, calls): (Vec<&HostWork>, Vec<_>) =
            long.partition(|its| its.state == State::Tracing);
        busy.extend(horizon, ours.iter().map(|its| its.time));
        let calls = Stretches::until(horizon, calls.iter().map(|its| its.time));
        for Sample { at, frame, time } in log.samples.extract_if(.., |its| its.at <= horizon) {
            // One that comes after its time has been swept cannot be judged.
            if at <= swept || busy.within((at - 1, at)) > 0 {
                continue;
            }
            self.all.entry(frame).or_default().merge(&time);
            if calls.within((at - 1, at)) > 0 {
                self.beside_calls_ns = sum([self.beside_calls_ns, time.total_ns()]);
            }
            let gap = gaps.get(gaps.partition_point(|((_, end), _)| *end < at));
            if let Some(&((start, _), place)) = gap
                && start < at
                && self.before_count < limits::CHARGES
            {
                let times = self.before.entry(place).or_default();
                self.before_count += usize::from(!times.contains_key(&frame));
                times.entry(frame).or_default().merge(&time);
            }
        }
    }

    /// `own_ns` is what the breakdown gives the host's own code.
    pub fn lines(&self, own_ns: u64, stacks: &SampledStacks) -> Vec<OwnCode> {
        lines(&self.all, sum([own_ns, self.beside_calls_ns]), stacks)
    }

    /// Those in the gaps before the commands of some places, which are `gaps_ns` long together.
    pub fn lines_before(
        &self,
        is_wanted: impl Fn(Place) -> bool,
        gaps_ns: u64,
        stacks: &SampledStacks,
    ) -> Vec<OwnCode> {
        let mut all = Times::new();
        let wanted = self.before.iter().filter(|(place, _)| is_wanted(**place));
        for (&frame, time) in wanted.flat_map(|(_, times)| times) {
            all.entry(frame).or_default().merge(time);
        }
        lines(&all, gaps_ns, stacks)
    }

    pub fn stacks(&self, own_ns: u64, stacks: &SampledStacks) -> Vec<OwnStack> {
        OwnStack::added_up(at_most(&self.all, sum([own_ns, self.beside_calls_ns])).map(
            |((frame, _), time)| {
                let mut frames = Vec::from_iter(stacks.frames(frame).cloned());
                // A flame graph needs the outer ones.
                frames.drain(..frames.len().saturating_sub(Stack::MAX_FRAMES));
                OwnStack { frames, time }
            },
        ))
    }
}

fn lines(times: &Times, most_ns: u64, stacks: &SampledStacks) -> Vec<OwnCode> {
    let line = |((frame, is_guess), time)| OwnCode::new(stacks.innermost(frame), is_guess, time);
    OwnCode::added_up(at_most(times, most_ns).map(line))
}

/// By chance, or since our own work around a call looks like the caller's, samples may stand for more time than there was.
fn at_most(times: &Times, most_ns: u64) -> impl Iterator<Item = ((u32, bool), OwnTime)> {
    let all = total(times.values(), OwnTime::merge);
    let scaled = move |ns: u64, all_ns: u64| {
        (u128::from(ns) * u128::from(most_ns) / u128::from(all_ns.max(most_ns).max(1))) as u64
    };
    times.iter().map(move |(&frame, time)| {
        let time = OwnTime {
            running_ns: scaled(time.running_ns, all.running_ns),
            blocked_ns: scaled(time.blocked_ns, all.blocked_ns),
        };
        (frame, time)
    })
}
