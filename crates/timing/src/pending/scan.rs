//! Finds the finished commands of a list with few questions, and checks their times.

use std::collections::VecDeque;

use record::Fault;
use record::list::{append, push};
use record::time::HostTime;

use super::inbox::{Command, Order};
use super::{CHUNK, Pending};
use crate::asking::{
    Answer, Asker, EarlyTimes, Times, fault_of_same_times, newest_finished, queued,
};
use crate::driver::Event;
use crate::locating::Finished;

impl<T> Pending<T> {
    pub(super) fn scan(&mut self, thorough: bool, deliver: &mut impl FnMut(&mut Vec<Finished<T>>)) {
        // An in-order queue has no finished command behind an unfinished one.
        let thorough = thorough && self.order != Order::InOrder;
        if !self.overtaken.is_empty() {
            let mut older = std::mem::take(&mut self.overtaken);
            self.scan_list(&mut older, thorough, deliver);
            append(&mut self.overtaken, &mut older);
        }
        let mut recent = std::mem::take(&mut self.recent);
        self.scan_list(&mut recent, thorough, deliver);
        self.recent = recent;
    }

    /// Takes every command off the list up to the newest that has finished.
    fn scan_list(
        &mut self,
        list: &mut VecDeque<Command<T>>,
        thorough: bool,
        deliver: &mut impl FnMut(&mut Vec<Finished<T>>),
    ) {
        let (mut asker, asks_status_before) = (self.device.asker, self.asks_status_before);
        let asks_status = |command: &Command<T>| command.enqueued.time() < asks_status_before;
        let found = newest_finished(list.len(), thorough, |index| {
            let command = &list[index];
            match self.deferred.and_then(|deferred| deferred.begun) {
                Some(begun) => asker.complete(&command.event, begun),
                None if command.enqueued.was_over_by(self.finish_began) => {
                    asker.ask_after_wait(&command.event)
                }
                None => asker.ask(&command.event, asks_status(command)),
            }
        });
        let Some((newest, its_answer)) = found else {
            return;
        };
        let over_by = self.deferred.and_then(|deferred| deferred.over_by);
        let seen = over_by.unwrap_or_else(os::now);
        let end = its_answer.ok().map(|times| times.end);
        self.locator.note_seen(&self.device, seen, end);
        let ceiling = its_answer.ok().map(|times| times.start);
        if self.order == Order::OutOfOrder && !asker.habits.times_prove_finish {
            asker.early_times = EarlyTimes::Unknown;
        }
        // Where one command is unfinished the next is likely to be, and its times would be asked in vain.
        let (mut expects_proof, mut earlier, mut newest_queue) = (true, None, None);
        let mut second_looks = CHUNK;
        for left in (0..=newest).rev() {
            let Some(command) = list.pop_front() else {
                break;
            };
            let proof = || asker.proof(&command.event, ceiling).map(Ok);
            let answer = match left {
                0 => Some(its_answer),
                _ => expects_proof.then(proof).flatten().or_else(|| {
                    let asks_status = asks_status(&command) || self.order == Order::InOrder;
                    asker.ask(&command.event, asks_status).or_else(|| {
                        (!asks_status && self.order == Order::Unknown).then_some(())?;
                        second_looks = second_looks.checked_sub(1)?;
                        let queue =
                            *newest_queue.get_or_insert_with(|| list[left - 1].event.queue());
                        self.ask_overtaken(&asker, &command.event, queue)
                    })
                }),
            };
            expects_proof = answer.is_some_and(|answer| answer.is_ok());
            let Some(mut answer) = answer else {
                push(&mut self.overtaken, command);
                continue;
            };
            if let Ok(times) = answer
                && let Some(fault) = self.compare(earlier.as_ref(), &command.event, times)
            {
                answer = Err(fault);
            }
            // Not before the comparison, which may have taken back the earlier command's times.
            if left % CHUNK == CHUNK - 1 {
                self.locate(HostTime::default(), true, deliver);
            }
            self.locator
                .add(&command.event, command.tag, command.enqueued, answer);
            let event = answer.is_ok().then_some(command.event);
            self.release(std::mem::replace(&mut earlier, event));
        }
        self.release(earlier);
        self.locate(HostTime::default(), true, deliver);
    }

    #[inline(always)]
    fn release(&mut self, event: Option<Event>) {
        self.unreleased
            .extend(event.filter(|_| self.defers_release));
    }

    /// A later command has finished on `queue`. If this one is of it too, it has been flushed, and has most likely failed.
    #[cold]
    fn ask_overtaken(
        &mut self,
        asker: &Asker,
        event: &Event,
        queue: Option<usize>,
    ) -> Option<Answer> {
        let own = (!asker.habits.is_nvidia).then(|| event.queue())?;
        if own == Some(0) {
            return asker.ask(event, true);
        }
        let answer =
            (own == queue && own != self.unordered_queue).then(|| asker.ask(event, true))?;
        if answer.is_none() {
            self.unordered_queue = own;
        }
        answer
    }

    /// What is wrong with a command's times, if they are those of the last one. That is `earlier`, unless it has been delivered.
    fn compare(&mut self, earlier: Option<&Event>, event: &Event, times: Times) -> Option<Fault> {
        let (start, end, known) = std::mem::replace(&mut self.last, (times.start, times.end, None));
        if (start, end) != (times.start, times.end) || start == end {
            return None;
        }
        let fault = known.or_else(|| self.judge_same_times(earlier, event, times));
        self.last.2 = fault.filter(|&fault| fault != Fault::UntimedMarker);
        fault
    }

    #[cold]
    fn judge_same_times(
        &mut self,
        earlier: Option<&Event>,
        event: &Event,
        times: Times,
    ) -> Option<Fault> {
        // A program may give one event to two zones.
        if self.order == Order::OutOfOrder || (self.order == Order::Unknown && earlier.is_none()) {
            return None;
        }
        let (fault, is_both) = fault_of_same_times(earlier, event)?;
        // The library does not know a queue's order, and commands of an out-of-order one can truly have the same times.
        let starts_before_queued = || queued(event) > Some(times.start);
        let is_known = self.order == Order::InOrder || self.device.asker.habits.times_batches;
        if fault == Fault::SharedTimes && !is_known && !starts_before_queued() {
            return None;
        }
        if is_both {
            self.locator.reject(times, fault, earlier.is_some());
        }
        Some(fault)
    }

    pub(super) fn locate(
        &mut self,
        overdue: HostTime,
        more_may_come: bool,
        deliver: &mut impl FnMut(&mut Vec<Finished<T>>),
    ) {
        loop {
            if self.locator.is_waiting() {
                self.locator
                    .locate(&self.device, overdue, more_may_come, CHUNK);
            }
            if self.locator.finished.len() < CHUNK {
                return;
            }
            deliver(&mut self.locator.finished);
        }
    }
}
