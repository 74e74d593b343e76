//! The commands that have not been seen finished, and when the driver is asked about them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use record::Fault;
use record::list::{append, push, trim};
use record::time::{DeviceTime, HostTime, MILLISECOND, SECOND};

use crate::asking::{
    Answer, Asker, Begun, EarlyTimes, Times, fault_of_twins, newest_finished, queued,
};
use crate::device::Device;
use crate::device_clock::Enqueued;
use crate::driver::{Event, Handle};
use crate::locating::{Finished, Locator};
use crate::rhythm::{Delay, Rhythm};

/// How long a command may wait for the program to collect it, or for a sample of the clock.
const PATIENCE: i64 = 300 * MILLISECOND;
/// A command that has had no times for this long may never get any, and its status is asked.
const NO_TIMES_FOR: i64 = 10 * SECOND;
/// With this many commands in flight the submitter must collect. If they are unfinished, the
/// oldest count as overtaken until a thousand fewer are.
const IN_FLIGHT: (usize, usize) = (32_500, 31_500);
/// Beyond this many overtaken commands, the oldest are given up.
const MAX_OVERTAKEN: usize = 1 << 18;
/// Finished commands are delivered this many at a time.
const CHUNK: usize = 128;
/// The memory that a burst took is given back after this many background passes with no command.
const QUIET_PASSES: u64 = 3;
/// A background thread visits this often while there is work, and goes on for a while after it.
pub const TICK: Duration = Duration::from_millis(100);
pub const LINGER: Duration = Duration::from_nanos(PATIENCE as u64 + 50_000_000);

#[derive(Debug)]
struct Command<T> {
    event: Event,
    tag: T,
    enqueued: Enqueued,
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

/// Commands that the collecting side has not taken yet.
#[derive(Debug)]
pub struct Inbox<T> {
    commands: VecDeque<Command<T>>,
    /// How many earlier ones were in flight after the last pass.
    taken: usize,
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
    #[inline(always)]
    pub fn push(&mut self, event: Event, tag: T, enqueued: Enqueued) -> Result<(), Event> {
        if self.commands.len() >= MAX_OVERTAKEN {
            return Err(event);
        }
        push(
            &mut self.commands,
            Command {
                event,
                tag,
                enqueued,
            },
        );
        Ok(())
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.commands.len()
    }

    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.commands.len() + self.taken >= IN_FLIGHT.0
    }
}

/// A pass that is owed to all recent commands.
#[derive(Clone, Copy, Debug)]
struct PutOff {
    pass: Pass,
    /// By when they were over, if that is known.
    over_by: Option<HostTime>,
    /// Only where the list has one command.
    begun: Option<Begun>,
}

#[derive(Debug)]
pub struct Pending<T> {
    device: Arc<Device>,
    order: Order,
    recent: VecDeque<Command<T>>,
    /// Those that a later one has finished before. Apart, they hide no finished one from a quick look.
    overtaken: VecDeque<Command<T>>,
    locator: Locator<T>,
    is_active: bool,
    quiet_passes: u64,
    last_sweep: HostTime,
    /// In this pass, commands from before then have their status asked if they have no times.
    insists_before: HostTime,
    /// In this pass, when a `clFinish` began that has succeeded.
    finish_began: HostTime,
    /// A queue that has proved not to keep its order.
    unordered_queue: Option<usize>,
    /// The last command's START and END, and what was wrong with them.
    last: (DeviceTime, DeviceTime, Option<Fault>),
    rhythm: Rhythm,
    put_off: Option<PutOff>,
    /// Events whose times have been read, and which the next pass releases.
    spent: Vec<Event>,
    /// Whether the coming pass leaves its events there.
    keeps_spent: bool,
}

impl<T: Clone> Pending<T> {
    pub fn new(device: Arc<Device>) -> Self {
        Self {
            device,
            order: Order::Unknown,
            recent: VecDeque::new(),
            overtaken: VecDeque::new(),
            locator: Locator::new(),
            is_active: false,
            quiet_passes: 0,
            last_sweep: HostTime::default(),
            insists_before: HostTime::default(),
            finish_began: HostTime::default(),
            unordered_queue: None,
            last: Default::default(),
            rhythm: Rhythm::default(),
            put_off: None,
            spent: Vec::new(),
            keeps_spent: false,
        }
    }

    #[inline]
    pub fn take_from(&mut self, inbox: &mut Inbox<T>) {
        if !inbox.commands.is_empty() {
            (self.is_active, self.put_off) = (true, None);
        }
        append(&mut self.recent, &mut inbox.commands);
        (inbox.taken, self.order) = (self.recent.len(), inbox.order);
        self.locator.is_in_order = self.order == Order::InOrder;
    }

    /// Takes in the inbox, and says how much of `pass` the program's next wait can hide. `over_by` is when
    /// the wait of a [`Pass::Finished`] returned.
    #[inline]
    pub fn put_off(
        &mut self,
        inbox: &mut Inbox<T>,
        pass: Pass,
        over_by: Option<HostTime>,
    ) -> Delay {
        let was_waited_for = inbox.commands.back().is_some_and(|newest| match pass {
            Pass::Finished(began) => {
                inbox.order == Order::InOrder && newest.enqueued.was_over_by(began)
            }
            _ => over_by.is_none(),
        });
        let delay =
            match was_waited_for && self.recent.is_empty() && self.locator.finished.is_empty() {
                true => self.rhythm.delay(
                    &self.device.asker.habits,
                    inbox.len(),
                    self.last.1 - self.last.0,
                ),
                false => Delay::Nothing,
            };
        self.take_from(inbox);
        self.keeps_spent = delay == Delay::Delivery;
        if delay == Delay::Everything {
            self.put_off = Some(PutOff {
                pass,
                over_by,
                begun: None,
            });
        }
        delay
    }

    /// The pass that was put off, unless another has come first. Take in nothing before it.
    #[inline]
    pub fn owed(&self) -> Option<Pass> {
        let pass = self.put_off.map(|owed| owed.pass);
        let has_leftovers = !self.locator.finished.is_empty() || !self.spent.is_empty();
        pass.filter(|_| !self.recent.is_empty())
            .or(has_leftovers.then_some(Pass::Delivery))
    }

    /// Ends a pass: tells the inbox how it went, and gives what has not been delivered.
    #[inline]
    pub fn rest(&mut self, inbox: &mut Inbox<T>) -> impl Iterator<Item = Finished<T>> {
        inbox.taken = self.recent.len();
        if self.quiet_passes == QUIET_PASSES {
            trim(&mut inbox.commands);
        }
        self.locator.finished.drain(..)
    }

    /// What [`Pending::rest`] would give, for a caller that must not hold a lock meanwhile.
    #[inline]
    pub fn undelivered(&mut self) -> &mut Vec<Finished<T>> {
        &mut self.locator.finished
    }

    #[inline]
    pub fn news(&self) -> Vec<String> {
        self.device.news()
    }

    /// Releases the unwanted commands' events, without a word.
    pub fn forget(&mut self, is_unwanted: impl Fn(&T) -> bool) {
        self.recent.retain(|command| !is_unwanted(&command.tag));
        self.overtaken.retain(|command| !is_unwanted(&command.tag));
        self.locator.forget(is_unwanted);
    }

    /// The first that has not been seen finished.
    pub fn oldest(&self) -> Option<Finished<T>> {
        let command = self.overtaken.front().or(self.recent.front())?;
        Some(Finished {
            tag: command.tag.clone(),
            enqueued: command.enqueued.time(),
            timing: Err(Fault::Unfinished),
        })
    }

    pub fn references_to(&self, event: Handle) -> usize {
        let commands = self.recent.iter().chain(&self.overtaken);
        let events = commands.map(|command| &command.event).chain(&self.spent);
        events.filter(|held| held.handle() == event).count()
    }

    /// Asks the driver, which may call the program back, so hold no lock. `deliver` gets what has
    /// finished, oldest first, but for the last few, and must leave the list empty.
    #[inline]
    pub fn poll(&mut self, pass: Pass, mut deliver: impl FnMut(&mut Vec<Finished<T>>)) -> Waiting {
        let mut waiting = Waiting {
            is_active: self.is_active,
            ..Waiting::default()
        };
        self.spent.clear();
        if self.keeps_spent && self.begin(pass).is_some() {
            return Waiting {
                has_commands: true,
                ..waiting
            };
        }
        self.finish_began = match pass {
            Pass::Finished(time) => time,
            _ => HostTime::default(),
        };
        self.insists_before = self.finish_began;
        match pass {
            Pass::Delivery => {}
            Pass::Quick if self.device.asker.habits.asking_blocks => {}
            Pass::Quick | Pass::Finished(_) => self.look(false, &mut deliver),
            _ => self.poll_slowly(pass, &mut waiting, &mut deliver),
        }
        self.keeps_spent = false;
        waiting.for_clock = self.locator.is_waiting();
        waiting.has_unfinished = self.recent.len() + self.overtaken.len() > 0;
        waiting.has_commands = waiting.for_clock || waiting.has_unfinished;
        waiting.past = waiting.past.max(self.locator.seen.0);
        if matches!(pass, Pass::Quick | Pass::Finished(_)) {
            self.put_off = None;
            self.rhythm
                .note(self.locator.seen.0, waiting.has_unfinished);
        }
        waiting
    }

    /// Puts off the end of the pass, if it is for a lone command whose questions are dear.
    #[inline]
    fn begin(&mut self, pass: Pass) -> Option<()> {
        let asker = &self.device.asker;
        let is_lone = self.recent.len() == 1 && self.overtaken.is_empty();
        let command = (asker.habits.is_nvidia && is_lone).then(|| self.recent.front())??;
        let begun = Some(asker.begin(&command.event, pass != Pass::Quick)?);
        let over_by = Some(os::now());
        (self.put_off, self.keeps_spent) = (
            Some(PutOff {
                pass,
                over_by,
                begun,
            }),
            false,
        );
        Some(())
    }

    #[inline(never)]
    fn poll_slowly(
        &mut self,
        pass: Pass,
        waiting: &mut Waiting,
        deliver: &mut impl FnMut(&mut Vec<Finished<T>>),
    ) {
        waiting.past = os::now();
        let overdue = waiting.past - PATIENCE;
        self.insists_before = match pass {
            Pass::MakeRoom => waiting.past,
            _ if self.device.asker.habits.status_flushes => HostTime::default(),
            Pass::Last => waiting.past,
            _ => waiting.past - NO_TIMES_FOR,
        };
        match pass {
            Pass::Background { eager } => {
                let is_active = std::mem::take(&mut self.is_active);
                self.quiet_passes = if is_active {
                    0
                } else {
                    self.quiet_passes % QUIET_PASSES + 1
                };
                let oldest = [self.recent.front(), self.overtaken.front()]
                    .into_iter()
                    .flatten();
                let is_old = oldest
                    .map(|command| command.enqueued.time())
                    .any(|time| time < overdue);
                let sweeps = is_old && self.last_sweep < overdue;
                if sweeps {
                    self.last_sweep = waiting.past;
                }
                if sweeps || eager || !is_active {
                    self.look(sweeps, deliver);
                }
                (waiting.overdue, waiting.is_quiet) = (overdue, self.quiet_passes == QUIET_PASSES);
            }
            Pass::MakeRoom => {
                self.look(false, deliver);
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
            _ => self.look(true, deliver),
        }
        let may_wait = !matches!(pass, Pass::MakeRoom | Pass::Last);
        self.locate(
            if may_wait {
                overdue
            } else {
                HostTime(i64::MAX)
            },
            pass != Pass::Thorough,
            deliver,
        );
        if pass == Pass::Last {
            append(&mut self.overtaken, &mut self.recent);
            self.give_up_all_but(0, Fault::Unfinished, deliver);
        }
        self.give_up_all_but(MAX_OVERTAKEN, Fault::TooManyPending, deliver);
        if waiting.is_quiet {
            [&mut self.recent, &mut self.overtaken]
                .into_iter()
                .for_each(trim);
            self.locator.trim();
        }
    }

    #[inline]
    fn look(&mut self, thorough: bool, deliver: &mut impl FnMut(&mut Vec<Finished<T>>)) {
        // An in-order queue has no finished command behind an unfinished one.
        let thorough = thorough && self.order != Order::InOrder;
        if !self.overtaken.is_empty() {
            let mut older = std::mem::take(&mut self.overtaken);
            self.look_at(&mut older, thorough, deliver);
            append(&mut self.overtaken, &mut older);
        }
        let mut recent = std::mem::take(&mut self.recent);
        self.look_at(&mut recent, thorough, deliver);
        self.recent = recent;
    }

    /// Takes every command off the list up to the newest that has finished.
    #[inline]
    fn look_at(
        &mut self,
        list: &mut VecDeque<Command<T>>,
        thorough: bool,
        deliver: &mut impl FnMut(&mut Vec<Finished<T>>),
    ) {
        let (mut asker, insists_before) = (self.device.asker, self.insists_before);
        let insists = |command: &Command<T>| command.enqueued.time() < insists_before;
        let found = newest_finished(list.len(), thorough, |index| {
            let command = &list[index];
            match self.put_off.and_then(|owed| owed.begun) {
                Some(begun) => asker.complete(&command.event, begun),
                None if command.enqueued.was_over_by(self.finish_began) => {
                    asker.ask_after_wait(&command.event)
                }
                None => asker.ask(&command.event, insists(command)),
            }
        });
        let Some((newest, its_answer)) = found else {
            return;
        };
        let seen = self
            .put_off
            .and_then(|owed| owed.over_by)
            .unwrap_or_else(os::now);
        self.locator
            .note_seen(&self.device, seen, its_answer.ok().map(|times| times.end));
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
                    let insists = insists(&command) || self.order == Order::InOrder;
                    asker.ask(&command.event, insists).or_else(|| {
                        (!insists && self.order == Order::Unknown).then_some(())?;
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
            self.let_go(std::mem::replace(&mut earlier, event));
        }
        self.let_go(earlier);
        self.locate(HostTime::default(), true, deliver);
    }

    #[inline(always)]
    fn let_go(&mut self, event: Option<Event>) {
        self.spent.extend(event.filter(|_| self.keeps_spent));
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
        self.unordered_queue = if answer.is_none() {
            own
        } else {
            self.unordered_queue
        };
        answer
    }

    /// What is wrong with a command's times, if they are those of the last one. That is `earlier`, unless it has been delivered.
    #[inline(always)]
    fn compare(&mut self, earlier: Option<&Event>, event: &Event, times: Times) -> Option<Fault> {
        let (start, end, known) = std::mem::replace(&mut self.last, (times.start, times.end, None));
        if (start, end) != (times.start, times.end) || start == end {
            return None;
        }
        let fault = known.or_else(|| self.judge_twin(earlier, event, times));
        self.last.2 = fault.filter(|&fault| fault != Fault::UntimedMarker);
        fault
    }

    #[cold]
    fn judge_twin(
        &mut self,
        earlier: Option<&Event>,
        event: &Event,
        times: Times,
    ) -> Option<Fault> {
        // A program may give one event to two zones.
        if self.order == Order::OutOfOrder || (self.order == Order::Unknown && earlier.is_none()) {
            return None;
        }
        let (fault, is_both) = fault_of_twins(earlier, event)?;
        // The library does not know a queue's order, and commands of an out-of-order one can truly be twins.
        let starts_before_queued = || queued(event) > Some(times.start);
        let is_known = self.order == Order::InOrder || self.device.asker.habits.times_batches;
        if fault == Fault::SharedTimes && !is_known && !starts_before_queued() {
            return None;
        }
        if is_both {
            self.locator.disbelieve(times, fault, earlier.is_some());
        }
        Some(fault)
    }

    #[inline]
    fn locate(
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

    fn give_up_all_but(
        &mut self,
        kept: usize,
        fault: Fault,
        deliver: &mut impl FnMut(&mut Vec<Finished<T>>),
    ) {
        let (excess, finished) = (
            self.overtaken.len().saturating_sub(kept),
            &mut self.locator.finished,
        );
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
