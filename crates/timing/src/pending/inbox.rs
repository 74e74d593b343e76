//! Where a submitting thread leaves its commands.

use std::collections::VecDeque;

use record::list::push;

use crate::device_clock::Enqueued;
use crate::driver::Event;

/// With this many commands in flight the submitter must collect. If they are unfinished, the
/// oldest count as overtaken until a thousand fewer are.
pub(super) const IN_FLIGHT: (usize, usize) = (32_500, 31_500);
/// Beyond this many overtaken commands, the oldest are given up.
pub(super) const MAX_OVERTAKEN: usize = 1 << 18;

#[derive(Debug)]
pub(super) struct Command<T> {
    pub event: Event,
    pub tag: T,
    pub enqueued: Enqueued,
}

/// How the commands of one inbox run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    InOrder,
    OutOfOrder,
    /// They may be of several queues.
    #[default]
    Unknown,
}

/// Commands that the collecting side has not taken yet.
#[derive(Debug)]
pub struct Inbox<T> {
    pub(super) commands: VecDeque<Command<T>>,
    /// How many earlier ones were in flight after the last pass.
    pub(super) taken: usize,
    pub order: Order,
}

impl<T> Default for Inbox<T> {
    fn default() -> Self {
        Self {
            commands: VecDeque::new(),
            taken: 0,
            order: Order::Unknown,
        }
    }
}

impl<T> Inbox<T> {
    /// Hands the event back if too many wait, as they do while a pass is stuck in the driver.
    /// Releasing it may call the program back, so drop it with no lock held.
    pub fn push(&mut self, event: Event, tag: T, enqueued: Enqueued) -> Result<(), (Event, T)> {
        if self.commands.len() >= MAX_OVERTAKEN {
            return Err((event, tag));
        }
        let command = Command {
            event,
            tag,
            enqueued,
        };
        push(&mut self.commands, command);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.commands.len()
    }

    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.commands.len() + self.taken >= IN_FLIGHT.0
    }
}
