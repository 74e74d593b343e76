//! Groups each queue's left-out commands by the moment at which they are known to have been over.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use record::Selection;

use super::excess::SHORTEST_NS;
use super::log::Event;
use crate::evidence::Key;
use crate::stretches::Stretch;
use crate::summary::sum;
use crate::tally::Rows;

/// Beyond these, the queue that was made first is forgotten.
const MAX_QUEUES: usize = 128;
/// Commands of which none was timed can explain any wait.
const UNKNOWN_NS: u64 = 1 << 50;

/// Left-out commands of one queue.
#[derive(Clone, Debug, Default)]
pub struct Commands {
    pub keys: Arc<BTreeSet<Key>>,
    pub count: u64,
    /// By their estimates.
    pub expected_ns: u64,
    /// None of them can have started earlier.
    pub since: u64,
}

#[derive(Debug)]
pub struct Batch {
    pub commands: Commands,
    /// In which the host, or a timed command, was waiting for them.
    pub awaited: Stretch,
}

#[derive(Debug, Default)]
pub struct Batches {
    pub closed: Vec<Batch>,
    /// Those that nothing has waited for yet.
    pub open: Vec<Commands>,
    /// The builds that a driver may have put off until a kernel's first launch.
    pub first_launches: Vec<Stretch>,
}

#[derive(Debug, Default)]
struct Queue {
    new: Commands,
    /// Those before the last wait for an event, which may have been for others.
    awaited: Commands,
    /// When it was last seen to have got through a batch.
    reached: u64,
    /// Whether it was last seen to start a command with no flush.
    starts_unflushed: bool,
}

#[derive(Debug, Default)]
pub struct Queues(BTreeMap<u32, Queue>);

impl Queues {
    /// `events` are in the order of their calls.
    pub fn replay(&mut self, events: Vec<(u64, Event)>, rows: &Rows) -> Batches {
        let (mut flushes, mut signals) = (BTreeSet::new(), BTreeSet::new());
        for &(at, event) in &events {
            match event {
                Event::Flush(queue) => _ = flushes.insert((queue, at)),
                Event::Signal => _ = signals.insert(at),
                _ => {}
            }
        }
        let awaited = |from: u64, until: u64| {
            let signal = signals.range(..=until).next_back();
            (signal.map_or(from, |&at| at.max(from)), until)
        };

        let mut batches = Batches::default();
        for (at, event) in events {
            match event {
                Event::LeftOut(number, key, magnitude, count) => {
                    let row = key.and_then(|key| rows.all.get(&key));
                    let expected_ns = row.and_then(|row| row.expected_ns(count, magnitude));
                    let new = &mut self.of(number).new;
                    new.add(at, key, count, expected_ns.unwrap_or(UNKNOWN_NS));
                }
                Event::Timed(number, (start, end), selection) => {
                    let queue = self.of(number);
                    if selection == Selection::First {
                        batches.first_launches.push((at.max(queue.reached), start));
                    }
                    let last = flushes.range((number, 0)..=(number, start)).next_back();
                    let from = queue.submitted(at, last.map_or(0, |its| its.1), start);
                    let batch = queue.close(awaited(from, start), true);
                    batches.closed.extend(batch);
                    queue.reached = queue.reached.max(end);
                }
                Event::Wait(Some(number), until) => {
                    let batch = self.of(number).close(awaited(at, until), true);
                    batches.closed.extend(batch);
                }
                Event::Wait(None, until) => {
                    let close = |queue: &mut Queue| queue.close(awaited(at, until), false);
                    batches.closed.extend(self.0.values_mut().filter_map(close));
                }
                _ => {}
            }
        }
        batches.open = self.0.values().map(|queue| queue.new.clone()).collect();
        batches
    }

    fn of(&mut self, number: u32) -> &mut Queue {
        if self.0.len() >= MAX_QUEUES && !self.0.contains_key(&number) {
            self.0.pop_first();
        }
        self.0.entry(number).or_default()
    }
}

impl Queue {
    /// When the driver passed on a timed command. Some hold theirs back until they are `flushed`.
    fn submitted(&mut self, enqueued: u64, flushed: u64, start: u64) -> u64 {
        if flushed < enqueued {
            self.starts_unflushed = true;
        } else if start - flushed < SHORTEST_NS && flushed - enqueued > SHORTEST_NS {
            self.starts_unflushed = false;
        }
        match self.starts_unflushed {
            true => enqueued,
            false => flushed,
        }
    }

    /// `is_sure` if all its commands were over at the end of that stretch.
    fn close(&mut self, (from, until): Stretch, is_sure: bool) -> Option<Batch> {
        // Otherwise each wait for an event would make a batch of every idle queue.
        if self.new.count == 0 && !is_sure && until.saturating_sub(from) < SHORTEST_NS {
            return None;
        }
        let new = std::mem::take(&mut self.new);
        let mut commands = self.awaited.clone();
        if new.count > 0 {
            let keys = new.keys.iter().copied();
            commands.add(new.since, keys, new.count, new.expected_ns);
        }
        if is_sure {
            self.awaited = Commands::default();
        } else if new.count > 0 {
            self.awaited = new;
        }
        commands.since = commands.since.max(self.reached).min(until);
        let awaited = (from.max(commands.since).min(until), until);
        (commands.count > 0).then(|| {
            self.reached = self.reached.max(until);
            Batch { commands, awaited }
        })
    }
}

impl Commands {
    fn add(&mut self, at: u64, keys: impl IntoIterator<Item = Key>, count: u64, ns: u64) {
        if self.count == 0 {
            self.since = at;
        }
        (self.count, self.expected_ns) = (self.count + count, sum([self.expected_ns, ns]));
        Arc::make_mut(&mut self.keys).extend(keys);
    }
}
