//! One thread's queries in one context: the zones that it has opened, and their events, until both
//! have their times.
//!
//! Submitting takes the ring's lock briefly and makes no driver call but `clRetainEvent`, unless the ring
//! is full or a pass was put off. Collecting takes the events out from under that lock before it asks the driver.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, MutexGuard};

use live::client::{SendBegin, ZoneBeginCallStack};
use live::{Cause, Location, NotReady, Track, Tracy};
use os::background::WORK;
use record::Fault;
use record::time::{HostTime, Span};
use timing::driver::Event;
use timing::{Delay, Device, Enqueued, Finished, Handover, Inbox, Pass, Pending, Turn, Waiting};

/// Whose a ring is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Owner {
    pub context: u64,
    pub thread: u64,
}

/// What of its command's time an event adds to its zone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Covers {
    StartToEnd,
    /// A marker's START may be anywhere.
    End,
    /// From the moment that it is given with.
    UntilEnd,
}

/// An event's number on the track, and in its lowest two bits what it covers.
#[derive(Clone, Copy)]
pub struct Tag(u64);

impl Tag {
    #[inline(always)]
    fn new(number: u64, covers: Covers) -> Self {
        Self(number << 2 | covers as u64)
    }

    #[inline(always)]
    fn number(self) -> u64 {
        self.0 >> 2
    }

    #[inline(always)]
    fn adjust(self, span: &mut Span, given: HostTime) {
        if self.0 & 3 != Covers::StartToEnd as u64 {
            span.start = if self.0 & 3 == Covers::End as u64 {
                span.end
            } else {
                given.min(span.end)
            };
            span.offset = span.end_offset;
        }
    }
}

/// What a zone must do before it ends. It is told whether the process is exiting.
pub type LastStep = Box<dyn FnOnce(bool) + Send>;

#[derive(Default)]
pub struct Queries {
    owner: Owner,
    /// Its row has kept an earlier name of the context. The thread moves on once its zones have ended.
    pub is_outdated: bool,
    /// `None` once the ring is closed.
    pub track: Option<Track>,
    events: Inbox<Tag>,
    /// No event below this number is held. None is used twice, so a stale zone matches nothing.
    first: u64,
    /// A time that has passed, since opening a zone reads no clock.
    past: HostTime,
    /// With no probes it does, and the zones sample the device's clock.
    reads_clock: bool,
    /// Collect has put off its pass until the next batch has this many events.
    catches_up_at: Option<usize>,
    /// By the zone's number. They call the driver, so they run with no lock held.
    last_steps: Vec<(u64, LastStep)>,
}

type Guard<'a> = MutexGuard<'a, Turn<Queries, Pending<Tag>>>;

/// A zone may outlive its context, so rings are used again and never freed. Two share no cache line.
#[repr(align(128))]
pub struct QueryRing {
    tracy: &'static Tracy,
    queries: Handover<Queries, Pending<Tag>>,
    /// Its thread calls collect, so other threads need not disturb it.
    pub collects_itself: AtomicBool,
}

/// A zone that has begun.
#[derive(Clone, Copy)]
pub struct Zone {
    ring: &'static QueryRing,
    zone: live::Zone,
}

/// A zone's Begin, which must go out before its ring is unlocked.
pub struct Unsent {
    query: Option<(u8, u16)>,
    lock: Lock,
}

/// Keeps a ring locked.
pub struct Lock(Guard<'static>);

/// A call for the program's own code to make, so that the call stack starts there.
pub type Deferred = (SendBegin, ZoneBeginCallStack, Lock);

/// Why a ring has opened no zone.
pub enum Refusal {
    /// It is no longer the caller's.
    WrongRing,
    /// Try again after [`QueryRing::make_room`].
    Full,
    NotReady(NotReady),
}

impl QueryRing {
    pub fn new(tracy: &'static Tracy) -> &'static Self {
        let (queries, collects_itself) = (Handover::new(Queries::default()), false.into());
        Box::leak(Box::new(Self {
            tracy,
            queries,
            collects_itself,
        }))
    }

    pub fn open(&self, owner: Owner, name: &str, ordinal: usize, device: Arc<Device>) {
        let mut turn = self.lock();
        let first = turn.shared.first;
        let track = Some(Track::new(name, ordinal, first));
        turn.shared = Queries {
            owner,
            track,
            first,
            past: os::now(),
            reads_clock: !device.has_probe(),
            ..Queries::default()
        };
        turn.open(Pending::new(device));
        self.collects_itself.store(false, Relaxed);
    }

    /// Lets another thread go on where the ring's own has ended, if it can.
    pub fn pass_to(&self, owner: Owner) -> bool {
        let queries = &mut self.lock().shared;
        let is_free = !queries.is_outdated
            && queries
                .track
                .as_ref()
                .is_some_and(|track| !track.has_open_zone());
        if is_free {
            queries.owner = owner;
            self.collects_itself.store(false, Relaxed);
        }
        is_free
    }

    #[inline(always)]
    pub fn lock(&self) -> Guard<'_> {
        self.queries.lock()
    }

    /// Unless it is `forced`, a zone pushes no other off the row.
    #[inline(always)]
    pub fn begin(
        &'static self,
        owner: Owner,
        location: &'static Location,
        forced: bool,
    ) -> Result<(Zone, Unsent), Refusal> {
        let mut turn = self.lock();
        let is_owners = turn.is_open() && turn.shared.owner == owner;
        let Queries {
            track,
            is_outdated,
            past,
            ..
        } = &mut turn.shared;
        let track = track
            .as_mut()
            .filter(|track| is_owners && (!*is_outdated || track.has_open_zone()));
        let track = track.ok_or(Refusal::WrongRing)?;
        if track.is_full() && !forced {
            return Err(Refusal::Full);
        }
        let (zone, query) = track
            .open(self.tracy, location, *past)
            .map_err(Refusal::NotReady)?;
        Ok((
            Zone { ring: self, zone },
            Unsent {
                query,
                lock: Lock(turn),
            },
        ))
    }

    #[cold]
    pub fn make_room(&self) {
        self.collect(Pass::MakeRoom);
        if let Some(track) = &mut self.lock().shared.track {
            track.make_room(self.tracy);
        }
    }

    /// Returns `None`, and does nothing, if another thread is collecting.
    #[inline]
    pub fn collect(&self, pass: Pass) -> Option<Waiting> {
        let turn = match pass {
            Pass::Quick | Pass::Background { .. } => self.queries.try_turn(),
            _ => self.queries.wait_for_turn(),
        };
        Some(self.take_turn(turn?, pass))
    }

    /// For its own thread, which has just waited.
    #[inline]
    pub fn collect_own(&self) {
        let Some((mut turn, mut pending)) = self.queries.try_turn() else {
            return;
        };
        // Such a client may be shut down next.
        if self.tracy.client.has_manual_lifetime() || !turn.is_open() {
            self.take_turn((turn, pending), Pass::Quick);
            return;
        }
        let queries = &mut turn.shared;
        let count = queries.events.len();
        let delay = pending.put_off(&mut queries.events, Pass::Quick, None);
        queries.catches_up_at = (delay != Delay::Nothing).then_some(count);
        match delay {
            Delay::Nothing => (turn, _) = self.poll(turn, &mut pending, Pass::Quick),
            Delay::Delivery => {
                drop(turn);
                self.ask(&mut pending, Pass::Quick);
                turn = self.lock();
            }
            Delay::Everything => {}
        }
        self.end_turn(turn, pending);
    }

    /// Makes the pass that [`QueryRing::collect_own`] has put off.
    #[inline(never)]
    pub fn catch_up(&self) {
        if let Some((mut turn, mut pending)) = self.queries.try_turn() {
            turn.shared.catches_up_at = None;
            if let Some(pass) = pending.owed() {
                (turn, _) = self.poll(turn, &mut pending, pass);
            }
            self.end_turn(turn, pending);
        }
    }

    /// For the zones that are still open as their context closes.
    pub fn take_last_steps(&self, is_exiting: bool) {
        let steps = std::mem::take(&mut self.lock().shared.last_steps);
        steps
            .into_iter()
            .rev()
            .for_each(|(_, step)| step(is_exiting));
    }

    /// Shows what has finished and gives up the rest. False if that is left to a pass which is
    /// stuck in the driver.
    pub fn close(&self) -> bool {
        self.queries
            .close()
            .map(|turn| self.take_turn(turn, Pass::Quick))
            .is_some()
    }

    #[inline]
    fn take_turn(
        &self,
        (mut turn, mut pending): (Guard<'_>, Box<Pending<Tag>>),
        pass: Pass,
    ) -> Waiting {
        pending.take_from(&mut turn.shared.events);
        let (turn, waiting) = self.poll(turn, &mut pending, pass);
        self.end_turn(turn, pending);
        waiting
    }

    #[inline(always)]
    fn end_turn(&self, mut turn: Guard<'_>, pending: Box<Pending<Tag>>) {
        match turn.end(pending) {
            Some(pending) => self.finish(turn, pending),
            None => drop(turn),
        }
        self.tracy.flush();
    }

    #[inline(always)]
    fn poll(
        &self,
        mut turn: Guard<'_>,
        pending: &mut Pending<Tag>,
        pass: Pass,
    ) -> (Guard<'_>, Waiting) {
        let queries = &mut turn.shared;
        let first = queries
            .track
            .as_mut()
            .map_or(queries.first, |track| track.follow(self.tracy));
        let has_new_viewer = std::mem::replace(&mut queries.first, first) != first;
        drop(turn);
        if has_new_viewer {
            pending.forget(|tag| tag.number() < first);
        }
        let waiting = self.ask(pending, pass);
        pending.news().iter().for_each(|text| self.tracy.tell(text));
        let mut turn = self.lock();
        let Queries {
            track,
            events,
            past,
            ..
        } = &mut turn.shared;
        *past = waiting.past.max(*past);
        self.set_times(track, pending.rest(events));
        if let Some(track) = track {
            track.place(self.tracy, waiting.overdue);
            if waiting.is_quiet {
                track.trim();
            }
        }
        (turn, waiting)
    }

    /// Hold no lock.
    #[inline]
    fn ask(&self, pending: &mut Pending<Tag>, pass: Pass) -> Waiting {
        pending.poll(pass, |finished| {
            self.set_times(&mut self.lock().shared.track, finished.drain(..));
        })
    }

    #[inline(always)]
    fn set_times(&self, track: &mut Option<Track>, finished: impl Iterator<Item = Finished<Tag>>) {
        let Some(track) = track else { return };
        for Finished {
            tag,
            mut timing,
            enqueued,
        } in finished
        {
            if let Ok(timing) = &mut timing {
                tag.adjust(&mut timing.span, enqueued);
            }
            if let (Some(zone), Err(fault)) =
                (track.set_times(tag.number(), timing.as_ref().ok()), timing)
            {
                self.tracy.notices.report(fault.into(), zone, fault);
            }
        }
    }

    #[cold]
    fn finish(&self, mut turn: Guard<'_>, mut pending: Box<Pending<Tag>>) {
        pending.take_from(&mut turn.shared.events);
        let (mut turn, _) = self.poll(turn, &mut pending, Pass::Last);
        let first = turn
            .shared
            .track
            .take()
            .map_or(0, |track| track.close(self.tracy));
        turn.shared = Queries {
            first,
            ..Queries::default()
        };
    }
}

impl Unsent {
    #[inline(always)]
    pub fn send(mut self, begun: &mut Zone) {
        if let Some((row, query)) = self.query {
            begun
                .ring
                .tracy
                .client
                .begin(row, query, begun.zone.location, 0);
        }
        self.read_clock(begun);
    }

    pub fn defer(mut self, begun: &mut Zone, call_stack: u32) -> Option<Deferred> {
        self.read_clock(begun);
        let (send, begin) =
            begun
                .ring
                .tracy
                .client
                .begin_elsewhere(self.query?, begun.zone.location, call_stack);
        Some((send, begin, self.lock))
    }

    /// As late as can be, since it bounds when the zone's commands were enqueued.
    #[inline(always)]
    fn read_clock(&mut self, begun: &mut Zone) {
        let queries = &mut self.lock.0.shared;
        if queries.reads_clock {
            queries.past = os::now();
            begun.zone.not_before = queries.past;
        }
    }
}

impl Zone {
    /// The error is why the event could not be retained. Its command was enqueued no earlier than `since`.
    #[inline(always)]
    pub fn add(&self, event: Result<Event, i32>, covers: Covers, since: Option<HostTime>) {
        let tracy = self.ring.tracy;
        let mut turn = self.ring.lock();
        let is_open = turn.is_open();
        let Queries {
            track,
            events,
            reads_clock,
            ..
        } = &mut turn.shared;
        let began = since.unwrap_or(self.zone.not_before);
        let enqueued = if *reads_clock {
            Enqueued::around(began, os::now())
        } else {
            Enqueued::After(began)
        };
        let Some(track) = track.as_mut().filter(|_| is_open) else {
            return;
        };
        let Some(number) = track.add(tracy, self.zone, true) else {
            return;
        };
        // Releasing an event may call the program back, so a refused one outlives the lock.
        let (fault, _refused) = match event {
            Ok(event) => match events.push(event, Tag::new(number, covers), enqueued) {
                Ok(()) => (None, None),
                Err(event) => (Some(Fault::TooManyPending), Some(event)),
            },
            Err(status) => (Some(Fault::RetainRefused(status)), None),
        };
        if let Some(fault) = fault {
            let zone = track.set_times(number, None);
            tracy
                .notices
                .report(Cause::from(fault), zone.unwrap_or_default(), fault);
        }
        let is_full = events.is_full();
        drop(turn);
        WORK.ring();
        if is_full {
            self.ring.make_room();
        }
    }

    pub fn set_last_step(&self, step: LastStep) {
        self.ring
            .lock()
            .shared
            .last_steps
            .push((self.zone.number, step));
    }

    pub fn take_last_step(&self) {
        let mut turn = self.ring.lock();
        let step = turn
            .shared
            .last_steps
            .extract_if(.., |(zone, _)| *zone == self.zone.number)
            .next();
        drop(turn);
        if let Some((_, step)) = step {
            step(false);
        }
    }

    /// For a zone that will lack an event that it needs.
    #[cold]
    pub fn give_up(&self, cause: Cause, detail: impl std::fmt::Display) {
        let tracy = self.ring.tracy;
        if let Some(track) = &mut self.ring.lock().shared.track {
            track.add(tracy, self.zone, false);
        }
        tracy
            .notices
            .report(cause, self.zone.location.name(), detail);
    }

    #[inline]
    pub fn end(&self) {
        let mut turn = self.ring.lock();
        let queries = &mut turn.shared;
        if let Some(track) = &mut queries.track {
            track.end(self.ring.tracy, self.zone);
        }
        let is_due = queries
            .catches_up_at
            .is_some_and(|count| queries.events.len() >= count);
        drop(turn);
        WORK.ring();
        if is_due {
            self.ring.catch_up();
        }
    }
}
