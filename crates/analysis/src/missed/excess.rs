//! Tells the time that waits leave unexplained from a driver's latency and the scheduler's noise.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::batches::{Batch, Batches};
use crate::evidence::Key;
use crate::stretches::Stretches;
use crate::summary::sum;
use crate::tally::Rows;

/// Anything shorter may be a round trip to the device.
pub const SHORTEST_NS: u64 = 160_000;
/// No driver needs longer between two commands, or to wake a thread.
const LONGEST_LATENCY_NS: u64 = 50_000;
const LONGEST_ROUND_TRIP_NS: u64 = 1_000_000;
/// The scheduler can hold a thread up for the lengths of so many classes, which is about 10 ms.
const STALL_CLASSES: usize = 3;
/// Any run has so many stalls of each class.
const USUAL_STALLS: u64 = 2;
/// A stall in a wait is taken to be at most this many times as likely as one between calls.
const STALLS_IN_WAITS: u64 = 4;
/// Pauses that come more often than once in so many batches are the program's own.
const RAREST_PAUSE: u64 = 20;
/// A sample that should have met this many commands of a length has them in its own error, if they exist.
const SURELY_MET: f64 = 8.0;

/// The lengths of one class are within a factor of four.
fn class_of(ns: u64) -> Option<usize> {
    Some((ns / SHORTEST_NS).checked_ilog2()? as usize / 2)
}

/// How often a thread was held up between its launches, by class. That shows how noisy the machine is.
#[derive(Debug, Default)]
pub struct Stalls([u64; STALL_CLASSES]);

impl Stalls {
    pub fn add(&mut self, ns: u64) {
        if let Some(class @ ..STALL_CLASSES) = class_of(ns) {
            self.0[class] += 1;
        }
    }
}

#[derive(Debug, Default)]
pub struct Excess {
    batches: u64,
    /// How many of them took too long, by class.
    late: [u64; STALL_CLASSES],
    /// The same for each kind of command in them, with the time. Any one of those may have been the cause.
    by_key: FxHashMap<(Key, usize), (u64, u64)>,
}

impl Excess {
    pub fn add(&mut self, batches: &Batches, mut explained: Stretches) {
        let builds = batches.first_launches.iter().copied();
        explained.extend(u64::MAX, builds);
        let left =
            |(from, to): (u64, u64)| (to - from).saturating_sub(explained.within((from, to)));
        let (work, closed) = (Work::new(batches), &batches.closed);
        let unexplained = |batch: &Batch| left(batch.awaited).saturating_sub(work.during(batch));
        let device = |batch: &&Batch| batch.commands.keys.first().map(|key| key.device);
        for its in closed.iter().into_group_map_by(device).into_values() {
            // Twice what the device usually leaves unexplained is its latency.
            let times = its.iter().map(|batch| unexplained(batch));
            let each = its.iter().map(|its| unexplained(its) / its.commands.count);
            let round_trip_ns = twice_median(times).min(LONGEST_ROUND_TRIP_NS);
            let latency_ns = twice_median(each).min(LONGEST_LATENCY_NS);
            for batch @ Batch { commands, awaited } in its {
                let usual_ns = round_trip_ns.max(latency_ns.saturating_mul(commands.count));
                let late_ns = unexplained(batch).saturating_sub(usual_ns);
                let Some(class) = class_of(late_ns) else {
                    continue;
                };
                if let Some(count) = self.late.get_mut(class) {
                    *count += 1;
                }
                // A long command may have started before the wait, though hardly so as to end just after it began.
                let before_ns = left((commands.since, awaited.0)).min(late_ns.saturating_mul(4));
                let missed_ns =
                    sum([before_ns, left(*awaited)]).saturating_sub(commands.expected_ns);
                for &key in &*commands.keys {
                    let (count, ns) = self.by_key.entry((key, class)).or_default();
                    (*count, *ns) = (*count + 1, sum([*ns, missed_ns]));
                }
            }
        }
        self.batches += closed.len() as u64;
    }

    pub fn charge(self, stalls: &Stalls, rows: &mut Rows) {
        let is_noise = |class: usize| {
            let seen = match stalls.0[class] {
                // A single one may be any pause.
                count @ 2.. if count <= self.batches / RAREST_PAUSE => count,
                _ => 0,
            };
            self.late[class] <= USUAL_STALLS + STALLS_IN_WAITS * seen
        };
        for (&(key, class), &(count, ns)) in &self.by_key {
            if let Some(row) = rows.all.get_mut(&key)
                && !(class < STALL_CLASSES && is_noise(class))
                && count as f64 * row.magnitudes.timed_share() < SURELY_MET
            {
                row.entry.missed_ns = sum([row.entry.missed_ns, ns]);
            }
        }
    }
}

fn twice_median(all: impl Iterator<Item = u64>) -> u64 {
    let all = all.sorted_unstable().collect_vec();
    all[(all.len() - 1) / 2].saturating_mul(2)
}

/// The expected time of the left-out commands of all queues, since any of them may hold up another.
struct Work {
    /// Moments in order, each with the time of the commands that could start, or were over, by then.
    begun: Vec<(u64, u128)>,
    over: Vec<(u64, u128)>,
}

impl Work {
    fn new(Batches { closed, open, .. }: &Batches) -> Self {
        let added_up = |mut all: Vec<(u64, u128)>| {
            all.sort_unstable();
            (1..all.len()).for_each(|index| all[index].1 += all[index - 1].1);
            all
        };
        let all = closed.iter().map(|batch| &batch.commands).chain(open);
        let ended = |batch: &Batch| (batch.awaited.1, batch.commands.expected_ns.into());
        Self {
            begun: added_up(all.map(|its| (its.since, its.expected_ns.into())).collect()),
            over: added_up(closed.iter().map(ended).collect()),
        }
    }

    /// Of all that may have run while the batch was awaited, its own among them.
    fn during(&self, &Batch { awaited, .. }: &Batch) -> u64 {
        let before = |all: &[(u64, u128)], moment| {
            let earlier = &all[..all.partition_point(|its| its.0 < moment)];
            earlier.last().map_or(0, |its| its.1)
        };
        let over = before(&self.over, awaited.0.saturating_add(1));
        let ns = before(&self.begun, awaited.1).saturating_sub(over);
        ns.try_into().unwrap_or(u64::MAX)
    }
}
