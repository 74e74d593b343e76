//! Lets one thread submit while another collects, with no lock held across a call into the driver.
//!
//! What collecting needs is taken out from under the lock for one *turn*, and then put back.

use std::sync::PoisonError;
#[cfg(not(test))]
use std::sync::{Mutex, MutexGuard};

#[cfg(test)]
use loom::sync::{Mutex, MutexGuard};

/// `S` is what submitting needs, and `C` what collecting needs.
#[derive(Debug)]
pub struct Handover<S, C>(Mutex<Turn<S, C>>);

pub type Guard<'a, S, C> = MutexGuard<'a, Turn<S, C>>;
/// A turn that has begun: the lock, which may be let go meanwhile, and what collecting needs.
pub type Taken<'a, S, C> = (Guard<'a, S, C>, Box<C>);

#[derive(Debug)]
pub struct Turn<S, C> {
    pub shared: S,
    state: State<C>,
    is_closing: bool,
}

#[derive(Debug)]
enum State<C> {
    Free(Box<C>),
    /// It is this thread's turn.
    Taken(u64),
    /// It has been waited for in vain once, and is not waited for again.
    Stuck,
    Closed,
}

impl<S, C> Handover<S, C> {
    /// It is closed until it is [opened](Turn::open).
    pub fn new(shared: S) -> Self {
        Self(Mutex::new(Turn {
            shared,
            state: State::Closed,
            is_closing: false,
        }))
    }

    pub fn lock(&self) -> Guard<'_, S, C> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Begins a turn, unless it is another's or the handover is closed. It must be [ended](Turn::end).
    pub fn try_turn(&self) -> Option<Taken<'_, S, C>> {
        let mut turn = self.lock();
        turn.take().map(|collector| (turn, collector))
    }

    /// As [`Handover::try_turn`], but waits a while for another thread's turn to end.
    pub fn wait_for_turn(&self) -> Option<Taken<'_, S, C>> {
        // If it is this thread's own turn, the driver has called the program back.
        let is_anothers = || matches!(self.lock().state, State::Taken(its) if its != this_thread());
        let attempt = || match self.try_turn() {
            None => (!is_anothers()).then(|| self.try_turn()),
            taken => Some(taken),
        };
        patiently(attempt).unwrap_or_else(|| {
            let mut turn = self.lock();
            if matches!(turn.state, State::Taken(_)) {
                turn.state = State::Stuck;
            }
            turn.take().map(|collector| (turn, collector))
        })
    }

    /// Begins the last turn. If one that is under way is waited for in vain, that becomes the last.
    pub fn close(&self) -> Option<Taken<'_, S, C>> {
        drop(lock_at_exit(&self.0)?);
        let (mut turn, collector) = match self.wait_for_turn() {
            Some((turn, collector)) => (turn, Some(collector)),
            None => (self.lock(), None),
        };
        turn.is_closing = true;
        let collector = collector.or_else(|| turn.take())?;
        Some((turn, collector))
    }
}

impl<S, C> Turn<S, C> {
    pub fn open(&mut self, collector: C) {
        (self.state, self.is_closing) = (State::Free(Box::new(collector)), false);
    }

    /// Nothing may be submitted once this is false.
    pub fn is_open(&self) -> bool {
        !self.is_closing && !matches!(self.state, State::Closed)
    }

    /// Hands `collector` back if the handover is to close. The caller must then finish with it.
    #[must_use]
    pub fn end(&mut self, collector: Box<C>) -> Option<Box<C>> {
        if self.is_closing {
            self.state = State::Closed;
            return Some(collector);
        }
        self.state = State::Free(collector);
        None
    }

    fn take(&mut self) -> Option<Box<C>> {
        match std::mem::replace(&mut self.state, State::Taken(this_thread())) {
            State::Free(collector) => Some(collector),
            other => {
                self.state = other;
                None
            }
        }
    }
}

#[cfg(not(test))]
use os::{
    locks::{lock_patiently as lock_at_exit, patiently},
    threads::number as this_thread,
};
#[cfg(test)]
use tests::{lock_at_exit, patiently, this_thread};

#[cfg(test)]
mod tests;
