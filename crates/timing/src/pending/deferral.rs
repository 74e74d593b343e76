//! How much of collecting a batch is deferred until the program waits for the next batch.
//!
//! Right after a wait the device stands idle for as long as we work. During one, our work is free.

use record::time::{HostTime, MICROSECOND, MILLISECOND};

use super::Pending;
use super::inbox::{Inbox, Order};
use super::pass::Pass;
use crate::asking::Begun;
use crate::habits::Habits;

/// That many batches in a row, each soon after the last, make a loop.
const LOOP: (u32, i64) = (64, 20 * MILLISECOND);
/// What a wait takes beyond its command.
const ROUND_TRIP: i64 = 5 * MICROSECOND;
/// What one command can take beside running work on NVIDIA: to read its times, and to pass them on.
const READING: i64 = 4 * MICROSECOND;
const DELIVERING: i64 = 300;
/// Where reading is cheap, a wait hides it for about this many short commands.
const MOST: i64 = 128;

/// What is deferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deferral {
    Nothing,
    /// The times are read now. They are passed on later, and the events released.
    Delivery,
    Everything,
}

/// Notices a program that submits and waits in a tight loop.
#[derive(Debug, Default)]
pub struct TightLoop {
    batches: u32,
    last_seen: HostTime,
}

impl TightLoop {
    /// After the program's own pass, which has found a batch finished unless it `has_left_some`.
    pub fn note(&mut self, seen: HostTime, has_left_some: bool) {
        let is_soon = seen - std::mem::replace(&mut self.last_seen, seen) < LOOP.1;
        self.batches = if is_soon && !has_left_some {
            self.batches.saturating_add(1)
        } else {
            0
        };
    }

    /// The next wait is taken to last as long as a command of `length`.
    fn deferral(&self, habits: &Habits, commands: usize, length: i64) -> Deferral {
        match commands as i64 {
            _ if !habits.starts_at_once || self.batches < LOOP.0 => Deferral::Nothing,
            ..=MOST if !habits.is_nvidia => Deferral::Everything,
            // That driver answers six times slower while it starts a command, and starts it later.
            count if count * READING <= length - ROUND_TRIP => Deferral::Everything,
            count if count * DELIVERING <= ROUND_TRIP => Deferral::Delivery,
            _ => Deferral::Nothing,
        }
    }
}

/// A pass over all recent commands that is still to be made.
#[derive(Clone, Copy, Debug)]
pub struct DeferredPass {
    pass: Pass,
    /// By when they were over, if that is known.
    pub over_by: Option<HostTime>,
    /// Only where the list has one command.
    pub begun: Option<Begun>,
}

impl<T> Pending<T> {
    /// Takes in the inbox, and says how much of `pass` the program's next wait can hide.
    pub(crate) fn defer(
        &mut self,
        inbox: &mut Inbox<T>,
        pass: Pass,
        over_by: Option<HostTime>,
    ) -> Deferral {
        let was_waited_for = inbox.commands.back().is_some_and(|newest| match pass {
            Pass::Finished(began) => {
                inbox.order == Order::InOrder && newest.enqueued.was_over_by(began)
            }
            _ => over_by.is_none(),
        });
        let has_backlog = !self.recent.is_empty() || !self.locator.finished.is_empty();
        let (habits, length) = (self.device.habits(), self.last.1 - self.last.0);
        let deferral = match was_waited_for && !has_backlog {
            true => self.tight_loop.deferral(habits, inbox.len(), length),
            false => Deferral::Nothing,
        };
        self.take_from(inbox);
        self.defers_release = deferral == Deferral::Delivery;
        if deferral == Deferral::Everything {
            self.deferred = Some(DeferredPass {
                pass,
                over_by,
                begun: None,
            });
        }
        deferral
    }

    /// The pass that was deferred, unless another has come first. Take in nothing before it.
    pub(crate) fn deferred_pass(&self) -> Option<Pass> {
        let pass = self.deferred.map(|deferred| deferred.pass);
        let has_leftovers = !self.locator.finished.is_empty() || !self.unreleased.is_empty();
        pass.filter(|_| !self.recent.is_empty())
            .or(has_leftovers.then_some(Pass::Delivery))
    }

    /// Defers the end of the pass, if it is for a lone command whose questions are expensive.
    pub(super) fn defer_last_question(&mut self, pass: Pass) -> Option<()> {
        let asker = &self.device.asker;
        let is_lone = self.recent.len() == 1 && self.overtaken.is_empty();
        let command = (asker.habits.is_nvidia && is_lone).then(|| self.recent.front())??;
        let begun = Some(asker.begin(&command.event, pass != Pass::Quick)?);
        let over_by = Some(os::now());
        self.deferred = Some(DeferredPass {
            pass,
            over_by,
            begun,
        });
        self.defers_release = false;
        Some(())
    }
}
