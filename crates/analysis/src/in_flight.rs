//! The commands that were enqueued to be timed, and whose times have not come.

use std::collections::BTreeMap;

use record::time::HostTime;
use record::{Call, Command, Fault, Selection, Timed};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::evidence::{Key, Place};

/// Only lost records can leave more than this without their other half.
const MAX_COMMANDS: usize = 1 << 22;
/// Room for so many is not worth giving back.
const SMALL: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub struct Unfinished {
    pub enqueued: HostTime,
    pub device: u32,
    pub queue: u32,
    pub place: Place,
    pub counts: bool,
}

#[derive(Debug, Default)]
pub struct InFlight {
    by_id: FxHashMap<u64, Unfinished>,
    /// Times come on any stream, and can overtake their call.
    timed_early: FxHashSet<u64>,
    /// By queue, the oldest that the process has given up on when it ended.
    left: BTreeMap<u32, Unfinished>,
    /// How many of them lie in the scope.
    pub counted: u64,
}

impl InFlight {
    pub fn add(&mut self, call: &Call<'_>, command: &Command<'_>, counts: bool) {
        if command.selection != Selection::LeftOut
            && !self.timed_early.remove(&command.id)
            && self.by_id.len() < MAX_COMMANDS
        {
            let unfinished = Unfinished {
                enqueued: call.began,
                device: command.queue.device.id,
                queue: command.queue.number,
                place: Place::of_command(Key::of(command.name, command.queue), call.stack),
                counts,
            };
            let replaced = self.by_id.insert(command.id, unfinished);
            self.counted += u64::from(counts);
            self.counted -= u64::from(replaced.is_some_and(|its| its.counts));
        }
    }

    pub fn remove(&mut self, Timed { id, timing, .. }: &Timed<'_>) {
        let id = *id;
        match self.by_id.remove(&id) {
            Some(command) => {
                self.counted -= u64::from(command.counts);
                if matches!(timing, Err(Fault::Unfinished)) {
                    keep_older(&mut self.left, command);
                }
            }
            None if self.timed_early.len() < MAX_COMMANDS => _ = self.timed_early.insert(id),
            None => {}
        }
        // Each excerpt looks through all the room that a backlog has left.
        if self.by_id.capacity() > SMALL.max(8 * self.by_id.len()) {
            self.by_id.shrink_to(2 * self.by_id.len());
        }
    }

    /// Takes from `whole` one command of each device that was enqueued before `began`.
    pub fn add_earlier(&mut self, whole: &Self, began: HostTime) {
        let mut devices = FxHashSet::default();
        for (&id, &command) in &whole.by_id {
            if command.enqueued < began && devices.insert(command.device) {
                let counts = false;
                self.by_id.insert(id, Unfinished { counts, ..command });
            }
        }
    }

    /// The oldest command of each queue that never finished.
    pub fn never_finished(&self) -> Vec<Unfinished> {
        let mut oldest = self.left.clone();
        self.by_id
            .values()
            .for_each(|&command| keep_older(&mut oldest, command));
        oldest.into_values().collect()
    }

    /// The oldest of each device, in the scope and outside it.
    pub fn oldest(&self) -> impl Iterator<Item = Unfinished> + use<> {
        let mut oldest = BTreeMap::new();
        for &command in self.by_id.values() {
            let known = (oldest.entry((command.device, command.counts))).or_insert(command);
            known.enqueued = known.enqueued.min(command.enqueued);
        }
        oldest.into_values()
    }
}

fn keep_older(by_queue: &mut BTreeMap<u32, Unfinished>, command: Unfinished) {
    let known = by_queue.entry(command.queue).or_insert(command);
    if command.enqueued < known.enqueued {
        *known = command;
    }
}
