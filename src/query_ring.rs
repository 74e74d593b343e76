//! One thread's queries in one context: the zones that it has opened, and their events, until both
//! have their times.
//!
//! Submitting takes the ring's lock briefly and, until the ring is full, makes no driver call but
//! `clRetainEvent`. Collecting takes the events out from under that lock before it asks the driver.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, MutexGuard};

use live::{Cause, Location, NotReady, Track, Tracy};
use record::Fault;
use record::time::HostTime;
use timing::driver::{Driver, Event, Handle};
use timing::{Device, Enqueued, Finished, Handover, Inbox, Pass, Pending, Turn, Waiting};

/// Whose a ring is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Owner {
    pub context: u64,
    pub thread: u64,
}

#[derive(Default)]
pub struct Queries {
    owner: Owner,
    /// Its row has kept an earlier name of the context. The thread moves on once its zones have ended.
    pub is_outdated: bool,
    /// `None` once the ring is closed.
    pub track: Option<Track>,
    /// Each event's tag is its number on the track.
    events: Inbox<u64>,
    /// No event below this number is held. None is used twice, so a stale zone matches nothing.
    first: u64,
    /// A time that has passed, since opening a zone reads no clock.
    past: HostTime,
    /// With no probes it does, and the zones sample the device's clock.
    reads_clock: bool,
}

type Guard<'a> = MutexGuard<'a, Turn<Queries, Pending<u64>>>;

/// A zone may outlive its context, so rings are used again and never freed. Two share no cache line.
#[repr(align(128))]
pub struct QueryRing {
    tracy: &'static Tracy,
    queries: Handover<Queries, Pending<u64>>,
    /// Its thread calls collect, so other threads need not disturb it.
    pub collects_itself: AtomicBool,
}

/// A zone that has begun. It is plain data, which C programs hold too.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Zone {
    pub ring: &'static QueryRing,
    driver: &'static Driver,
    zone: live::Zone,
}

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
        (owner, driver): (Owner, &'static Driver),
        location: &'static Location,
        call_stack: u32,
        forced: bool,
    ) -> Result<Zone, Refusal> {
        let mut turn = self.lock();
        let is_owners = turn.is_open() && turn.shared.owner == owner;
        let Queries {
            track,
            is_outdated,
            past,
            reads_clock,
            ..
        } = &mut turn.shared;
        let track = track
            .as_mut()
            .filter(|track| is_owners && (!*is_outdated || track.has_open_zone()));
        let track = track.ok_or(Refusal::WrongRing)?;
        if track.is_full() && !forced {
            return Err(Refusal::Full);
        }
        let mut zone = track.begin(self.tracy, location, call_stack, *past);
        if let (true, Ok(zone)) = (*reads_clock, &mut zone) {
            *past = os::now();
            zone.not_before = *past;
        }
        Ok(Zone {
            ring: self,
            driver,
            zone: zone.map_err(Refusal::NotReady)?,
        })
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
        (turn, mut pending): (Guard<'_>, Box<Pending<u64>>),
        pass: Pass,
    ) -> Waiting {
        let (mut turn, waiting) = self.poll(turn, &mut pending, pass);
        match turn.end(pending) {
            Some(pending) => self.finish(turn, pending),
            None => drop(turn),
        }
        self.tracy.flush();
        waiting
    }

    #[inline(always)]
    fn poll(
        &self,
        mut turn: Guard<'_>,
        pending: &mut Pending<u64>,
        pass: Pass,
    ) -> (Guard<'_>, Waiting) {
        let queries = &mut turn.shared;
        pending.take_from(&mut queries.events);
        let first = queries
            .track
            .as_mut()
            .map_or(queries.first, |track| track.follow(self.tracy));
        let has_new_viewer = std::mem::replace(&mut queries.first, first) != first;
        drop(turn);
        if has_new_viewer {
            pending.forget(|&number| number < first);
        }
        let waiting = pending.poll(pass, |finished| {
            self.set_times(&mut self.lock().shared.track, finished.drain(..));
        });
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

    #[inline(always)]
    fn set_times(&self, track: &mut Option<Track>, finished: impl Iterator<Item = Finished<u64>>) {
        let Some(track) = track else { return };
        for Finished { tag, timing, .. } in finished {
            if let (Some(zone), Err(fault)) = (track.set_times(tag, timing.as_ref().ok()), timing) {
                self.tracy.notices.report(fault.into(), zone, fault);
            }
        }
    }

    #[cold]
    fn finish(&self, turn: Guard<'_>, mut pending: Box<Pending<u64>>) {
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

impl Zone {
    /// # Safety
    /// `event` must be null or live.
    #[inline]
    pub unsafe fn set_event(&self, event: Handle) {
        let Some(event) = NonNull::new(event) else {
            return;
        };
        // SAFETY: the caller vouches for the handle.
        let event = unsafe { Event::retain(self.driver, event) };
        let tracy = self.ring.tracy;
        let mut turn = self.ring.lock();
        let is_open = turn.is_open();
        let Queries {
            track,
            events,
            reads_clock,
            ..
        } = &mut turn.shared;
        let began = self.zone.not_before;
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
            Ok(event) => match events.push(event, number, enqueued) {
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
        if is_full {
            self.ring.make_room();
        }
    }

    #[inline]
    pub fn end(&self) {
        if let Some(track) = &mut self.ring.lock().shared.track {
            track.end(self.ring.tracy, self.zone);
        }
    }
}
