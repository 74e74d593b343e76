//! One thread's queries in one context: the zones that it has opened, and their events, until both
//! have their times.
//!
//! Submitting takes the ring's lock briefly and makes no driver call but `clRetainEvent`, unless the ring
//! is full or a pass was deferred. Collecting takes the events out from under that lock before it asks the driver.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use live::client::{SendBegin, ZoneBeginCallStack};
use live::{Cause, Location, NotReady, Track, Tracy};
use os::background::WORK;
use record::Fault;
use record::time::{HostTime, Span};
use timing::driver::Event;
use timing::{
    Collector, Commands, Device, Enqueued, Finished, Inbox, Locked, Pass, Pending, Waiting,
};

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
    fn new(number: u64, covers: Covers) -> Self {
        Self(number << 2 | covers as u64)
    }

    fn number(self) -> u64 {
        self.0 >> 2
    }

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
    /// By the zone's number. They call the driver, so they run with no lock held.
    last_steps: Vec<(u64, LastStep)>,
}

impl Queries {
    /// Whether the thread's next zone belongs on this track.
    pub fn takes_zones(&self) -> bool {
        let track = self.track.as_ref();
        track.is_some_and(|track| !self.is_outdated || track.has_open_zone())
    }
}

impl AsMut<Inbox<Tag>> for Queries {
    fn as_mut(&mut self) -> &mut Inbox<Tag> {
        &mut self.events
    }
}

type Guard<'a> = Locked<'a, Queries, Tag>;

/// A zone may outlive its context, so rings are used again and never freed. Two share no cache line.
#[repr(align(128))]
pub struct QueryRing {
    tracy: &'static Tracy,
    queries: Commands<Queries, Tag>,
    /// Its thread calls collect, so other threads need not disturb it.
    pub collects_itself: AtomicBool,
}

/// A zone that has begun.
#[derive(Clone, Copy)]
pub struct Zone {
    ring: &'static QueryRing,
    zone: live::Zone,
}

/// Keeps a ring locked.
pub struct Lock {
    _guard: Guard<'static>,
}

/// A Begin for the program's own code to send, so that the call stack starts there. It must go out
/// before the ring is unlocked.
pub type Deferred = (SendBegin, ZoneBeginCallStack, Lock);

/// Only a zone with a call stack has its Begin deferred.
pub type Begun = (Zone, Option<Deferred>);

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
        Box::leak(Box::new(Self {
            tracy,
            queries: Commands::new(Queries::default()),
            collects_itself: false.into(),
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
        let track = queries.track.as_ref().filter(|_| !queries.is_outdated);
        let is_free = track.is_some_and(|track| !track.has_open_zone());
        if is_free {
            queries.owner = owner;
            self.collects_itself.store(false, Relaxed);
        }
        is_free
    }

    pub fn lock(&self) -> Guard<'_> {
        self.queries.lock()
    }

    /// Unless it is `forced`, a zone pushes no other off the row.
    #[inline(always)]
    pub fn begin(
        &'static self,
        owner: Owner,
        location: &'static Location,
        call_stack: u32,
        forced: bool,
    ) -> Result<Begun, Refusal> {
        let mut turn = self.lock();
        let is_right = turn.is_open() && turn.shared.owner == owner && turn.shared.takes_zones();
        let queries = &mut turn.shared;
        let track = queries.track.as_mut().filter(|_| is_right);
        let track = track.ok_or(Refusal::WrongRing)?;
        if track.is_full() && !forced {
            return Err(Refusal::Full);
        }
        let opened = track.open(self.tracy, location, queries.past);
        let (mut zone, query) = opened.map_err(Refusal::NotReady)?;
        let (client, mut unsent) = (&self.tracy.client, None);
        match (query, call_stack) {
            (Some((row, query)), 0) => client.begin(row, query, location, 0),
            (Some(query), _) => unsent = Some(client.begin_elsewhere(query, location, call_stack)),
            (None, _) => {}
        }
        // As late as can be, since it bounds when the zone's commands were enqueued.
        if queries.reads_clock {
            queries.past = os::now();
            zone.not_before = queries.past;
        }
        let deferred = unsent.map(|(send, begin)| (send, begin, Lock { _guard: turn }));
        Ok((Zone { ring: self, zone }, deferred))
    }

    #[cold]
    pub fn make_room(&self) {
        self.collect(Pass::MakeRoom);
        if let Some(track) = &mut self.lock().shared.track {
            track.make_room(self.tracy);
        }
    }

    /// For its own thread, which has just waited.
    pub fn collect_own(&self) {
        // Such a client may be shut down next.
        match self.tracy.client.has_manual_lifetime() {
            true => _ = self.collect(Pass::Quick),
            false => self.collect_or_defer(Pass::Quick, None),
        }
    }

    /// For the zones that are still open as their context closes.
    pub fn take_last_steps(&self, is_exiting: bool) {
        let steps = std::mem::take(&mut self.lock().shared.last_steps);
        for (_, step) in steps.into_iter().rev() {
            step(is_exiting);
        }
    }

    /// Shows what has finished and gives up the rest. False if that is left to a pass which is
    /// stuck in the driver.
    pub fn close(&self) -> bool {
        self.collect(Pass::Last).is_some()
    }
}

impl Collector for QueryRing {
    type Tag = Tag;
    type Shared = Queries;

    fn commands(&self) -> &Commands<Queries, Tag> {
        &self.queries
    }

    fn begin_pass(&self, mut turn: Guard<'_>, pending: &mut Pending<Tag>) {
        let queries = &mut turn.shared;
        let track = queries.track.as_mut();
        let first = track.map_or(queries.first, |track| track.follow(self.tracy));
        let has_new_viewer = std::mem::replace(&mut queries.first, first) != first;
        drop(turn);
        if has_new_viewer {
            pending.forget(|tag| tag.number() < first);
        }
    }

    fn deliver(&self, finished: &mut Vec<Finished<Tag>>) {
        let Some(track) = &mut self.lock().shared.track else {
            return finished.clear();
        };
        for mut command in finished.drain(..) {
            if let Ok(timing) = &mut command.timing {
                command.tag.adjust(&mut timing.span, command.enqueued);
            }
            let zone = track.set_times(command.tag.number(), command.timing.as_ref().ok());
            if let (Some(zone), Err(fault)) = (zone, command.timing) {
                self.tracy.notices.report(fault.into(), zone, fault);
            }
        }
    }

    fn warn(&self, text: &str) {
        self.tracy.tell(text);
    }

    fn end_pass(&self, finished: &mut Vec<Finished<Tag>>, waiting: &Waiting) -> Guard<'_> {
        self.deliver(finished);
        let mut turn = self.lock();
        let Queries { track, past, .. } = &mut turn.shared;
        *past = waiting.past.max(*past);
        if let Some(track) = track {
            track.place(self.tracy, waiting.overdue);
            if waiting.is_quiet {
                track.trim();
            }
        }
        turn
    }

    fn on_close(&self, queries: &mut Queries) {
        let track = queries.track.take();
        let first = track.map_or(0, |track| track.close(self.tracy));
        *queries = Queries {
            first,
            ..Queries::default()
        };
    }

    fn after_turn(&self) {
        self.tracy.flush();
    }
}

impl Zone {
    /// The error is why the event could not be retained. Its command was enqueued no earlier than `since`.
    #[inline(always)]
    pub fn add(&self, event: Result<Event, i32>, covers: Covers, since: Option<HostTime>) {
        let tracy = self.ring.tracy;
        let mut turn = self.ring.lock();
        let is_open = turn.is_open();
        let queries = &mut turn.shared;
        let began = since.unwrap_or(self.zone.not_before);
        let enqueued = match queries.reads_clock {
            true => Enqueued::around(began, os::now()),
            false => Enqueued::After(began),
        };
        let Some(track) = queries.track.as_mut().filter(|_| is_open) else {
            return;
        };
        let Some(number) = track.add(tracy, self.zone, true) else {
            return;
        };
        let tag = Tag::new(number, covers);
        // Releasing an event may call the program back, so a refused one outlives the lock.
        let (fault, _refused) = match event {
            Ok(event) => match queries.events.push(event, tag, enqueued) {
                Ok(()) => (None, None),
                Err((event, _)) => (Some(Fault::TooManyPending), Some(event)),
            },
            Err(status) => (Some(Fault::RetainRefused(status)), None),
        };
        if let Some(fault) = fault {
            let zone = track.set_times(number, None).unwrap_or_default();
            tracy.notices.report(Cause::from(fault), zone, fault);
        }
        let is_full = queries.events.is_full();
        drop(turn);
        WORK.notify();
        if is_full {
            self.ring.make_room();
        }
    }

    pub fn set_last_step(&self, step: LastStep) {
        let queries = &mut self.ring.lock().shared;
        queries.last_steps.push((self.zone.number, step));
    }

    /// For a zone that will lack an event that it needs.
    #[cold]
    pub fn give_up(&self, cause: Cause, detail: impl std::fmt::Display) {
        let (tracy, name) = (self.ring.tracy, self.zone.location.name());
        if let Some(track) = &mut self.ring.lock().shared.track {
            track.add(tracy, self.zone, false);
        }
        tracy.notices.report(cause, name, detail);
    }

    pub fn end(&self) {
        let mut turn = self.ring.lock();
        let steps = &mut turn.shared.last_steps;
        if let Some(own) = steps.iter().position(|its| its.0 == self.zone.number) {
            let (_, step) = steps.remove(own);
            drop(turn);
            step(false);
            turn = self.ring.lock();
        }
        let queries = &mut turn.shared;
        if let Some(track) = &mut queries.track {
            track.end(self.ring.tracy, self.zone);
        }
        let is_due = self.ring.queries.expects_wait_after(queries.events.len());
        drop(turn);
        WORK.notify();
        if is_due {
            self.ring.collect_deferred();
        }
    }
}
