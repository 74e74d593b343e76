//! Which commands of a queue wait for which.

use crate::command::{Command, Link};
use crate::{clock, settings};
use std::sync::Arc;

/// How a command stands to the others of its queue.
#[derive(Clone, Copy)]
pub struct Fence {
    pub after_earlier: bool,
    pub before_later: bool,
}

#[derive(Default)]
pub struct QueueOrder {
    /// Every new command waits for this one.
    barrier: Option<Arc<Command>>,
    /// Commands that may end after the barrier.
    loose: Vec<Arc<Command>>,
    unflushed: Vec<Arc<Command>>,
}

impl QueueOrder {
    pub fn add(&mut self, command: &Arc<Command>, fence: Fence) {
        let loose = if fence.after_earlier {
            &self.loose[..]
        } else {
            &[]
        };
        for earlier in self.barrier.iter().chain(loose) {
            command.follow(earlier, Link::QueueOrder);
        }
        if fence.after_earlier {
            self.loose.clear();
        }
        if fence.before_later {
            self.barrier = Some(command.clone());
        } else {
            if self.loose.len() == self.loose.capacity() {
                self.loose.retain(|earlier| !earlier.has_ended());
                self.loose.reserve(self.loose.len());
            }
            self.loose.push(command.clone());
        }
        self.unflushed.push(command.clone());
        if !settings::NEEDS_FLUSH.is_on() {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        let now = clock::host_now();
        self.unflushed
            .drain(..)
            .for_each(|command| command.unblock(now));
    }

    /// When these have ended, so has every command added so far.
    pub fn last_commands(&self) -> impl Iterator<Item = &Arc<Command>> {
        self.barrier.iter().chain(&self.loose)
    }
}
