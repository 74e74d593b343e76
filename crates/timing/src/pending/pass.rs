//! When the driver is asked, and about which commands.

use std::time::Duration;

use record::Fault;
use record::list::{append, push, trim};
use record::time::{HostTime, MILLISECOND, SECOND};

use super::inbox::{Command, IN_FLIGHT, MAX_OVERTAKEN};
use super::{CHUNK, Pending};
use crate::locating::Finished;

/// How long a command may wait for the program to collect it, or for a sample of the clock.
const PATIENCE: i64 = 300 * MILLISECOND;
/// A command that has had no times for this long may never get any, and its status is asked.
const NO_TIMES_FOR: i64 = 10 * SECOND;
/// The memory that a burst took is given back after this many background passes with no command.
pub(super) const QUIET_PASSES: u64 = 3;
/// A background thread visits this often while there is work, and goes on for a while after it.
pub const TICK: Duration = Duration::from_millis(100);
pub const LINGER: Duration = Duration::from_nanos(PATIENCE as u64 + 50_000_000);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// The program has just waited. It costs little if nothing has finished.
    Quick,
    /// As `Quick`, where every command that was enqueued before then is over.
    Finished(HostTime),
    /// Asks nothing, and passes on what has been read.
    Delivery,
    /// Unless `eager`, leaves the driver alone until the program is quiet or commands are old.
    Background { eager: bool },
    /// Finds everything that has finished.
    Thorough,
    /// For an inbox that is full.
    MakeRoom,
    /// As `Thorough`, and gives up the rest.
    Last,
}

/// What a list still holds after a pass.
#[derive(Clone, Copy, Debug, Default)]
pub struct Waiting {
    pub has_commands: bool,
    pub has_unfinished: bool,
    pub for_clock: bool,
    /// Commands have arrived since the last background pass.
    pub is_active: bool,
    /// None has for a good while, and memory has been given back.
    pub is_quiet: bool,
    /// A time that has passed.
    pub past: HostTime,
    /// What began before this should not be waited for.
    pub overdue: HostTime,
}

impl<T> Pending<T> {
    /// Asks the driver, which may call the program back, so hold no lock. `deliver` gets what has
    /// finished, oldest first, but for the last few, and must leave the list empty.
    pub(crate) fn poll(
        &mut self,
        pass: Pass,
        mut deliver: impl FnMut(&mut Vec<Finished<T>>),
    ) -> Waiting {
        let mut waiting = Waiting {
            is_active: self.is_active,
            ..Waiting::default()
        };
        self.unreleased.clear();
        if self.defers_release && self.defer_last_question(pass).is_some() {
            return Waiting {
                has_commands: true,
                ..waiting
            };
        }
        self.finish_began = match pass {
            Pass::Finished(time) => time,
            _ => HostTime::default(),
        };
        self.asks_status_before = self.finish_began;
        match pass {
            Pass::Delivery => {}
            Pass::Quick if self.device.asker.habits.asking_blocks => {}
            Pass::Quick | Pass::Finished(_) => self.scan(false, &mut deliver),
            _ => self.poll_slowly(pass, &mut waiting, &mut deliver),
        }
        self.defers_release = false;
        waiting.for_clock = self.locator.is_waiting();
        waiting.has_unfinished = self.recent.len() + self.overtaken.len() > 0;
        waiting.has_commands = waiting.for_clock || waiting.has_unfinished;
        waiting.past = waiting.past.max(self.locator.seen.0);
        if matches!(pass, Pass::Quick | Pass::Finished(_)) {
            self.deferred = None;
            self.tight_loop
                .note(self.locator.seen.0, waiting.has_unfinished);
        }
        waiting
    }

    fn poll_slowly(
        &mut self,
        pass: Pass,
        waiting: &mut Waiting,
        deliver: &mut impl FnMut(&mut Vec<Finished<T>>),
    ) {
        waiting.past = os::now();
        let overdue = waiting.past - PATIENCE;
        self.asks_status_before = match pass {
            Pass::MakeRoom => waiting.past,
            _ if self.device.asker.habits.status_flushes => HostTime::default(),
            Pass::Last => waiting.past,
            _ => waiting.past - NO_TIMES_FOR,
        };
        match pass {
            Pass::Background { eager } => {
                let is_active = std::mem::take(&mut self.is_active);
                self.quiet_passes = match is_active {
                    true => 0,
                    false => self.quiet_passes % QUIET_PASSES + 1,
                };
                let oldest = [self.recent.front(), self.overtaken.front()];
                let mut oldest = oldest.iter().flatten();
                let is_old = oldest.any(|command| command.enqueued.time() < overdue);
                let sweeps = is_old && self.last_sweep < overdue;
                if sweeps {
                    self.last_sweep = waiting.past;
                }
                if sweeps || eager || !is_active {
                    self.scan(sweeps, deliver);
                }
                (waiting.overdue, waiting.is_quiet) = (overdue, self.quiet_passes == QUIET_PASSES);
            }
            Pass::MakeRoom => {
                self.scan(false, deliver);
                // A finished command is better off with an older sample of the clock than without
                // its place, and with a newer one better still.
                if self.locator.is_waiting() {
                    self.device.sample_clock();
                }
                let excess = self.recent.len().saturating_sub(IN_FLIGHT.1);
                self.recent
                    .drain(..excess)
                    .for_each(|old| push(&mut self.overtaken, old));
                waiting.overdue = overdue;
            }
            _ => self.scan(true, deliver),
        }
        let seen_before = match pass {
            Pass::MakeRoom | Pass::Last => HostTime(i64::MAX),
            _ => overdue,
        };
        self.locate(seen_before, pass != Pass::Thorough, deliver);
        if pass == Pass::Last {
            append(&mut self.overtaken, &mut self.recent);
            self.give_up_all_but(0, Fault::Unfinished, deliver);
        }
        self.give_up_all_but(MAX_OVERTAKEN, Fault::TooManyPending, deliver);
        if waiting.is_quiet {
            trim(&mut self.recent);
            trim(&mut self.overtaken);
            self.locator.trim();
        }
    }

    fn give_up_all_but(
        &mut self,
        kept: usize,
        fault: Fault,
        deliver: &mut impl FnMut(&mut Vec<Finished<T>>),
    ) {
        let excess = self.overtaken.len().saturating_sub(kept);
        let finished = &mut self.locator.finished;
        for Command { tag, enqueued, .. } in self.overtaken.drain(..excess) {
            finished.push(Finished {
                tag,
                enqueued: enqueued.time(),
                timing: Err(fault),
            });
            if finished.len() >= CHUNK {
                deliver(finished);
            }
        }
    }
}
