//! The steps of collecting, now or deferred, for the library's rings and the layer's queues alike.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use record::time::HostTime;

use crate::handover::{Guard, Handover};
use crate::locating::Finished;
use crate::pending::{Deferral, Inbox, Pass, Pending, Waiting};

const NOT_DEFERRED: usize = usize::MAX;

/// The lock of [`Commands`].
pub type Locked<'a, S, T> = Guard<'a, S, Pending<T>>;
type LockOf<'a, C> = Locked<'a, <C as Collector>::Shared, <C as Collector>::Tag>;

/// A list of commands, each with a tag `T`. `S` is what submitting needs, the [`Inbox`] among it.
#[derive(Debug)]
pub struct Commands<S, T> {
    handover: Handover<S, Pending<T>>,
    /// How many commands the batch has whose pass was deferred.
    deferred_batch: AtomicUsize,
}

impl<S, T> Commands<S, T> {
    /// It is closed until it is [opened](crate::Turn::open).
    pub fn new(shared: S) -> Self {
        Self {
            handover: Handover::new(shared),
            deferred_batch: NOT_DEFERRED.into(),
        }
    }

    pub fn lock(&self) -> Locked<'_, S, T> {
        self.handover.lock()
    }

    /// For a caller that does not see waits: whether one is likely next, with a pass deferred
    /// and this many commands submitted since.
    pub fn expects_wait_after(&self, submitted: usize) -> bool {
        submitted >= self.deferred_batch.load(Relaxed)
    }
}

/// The owner of some [`Commands`]. It says what becomes of finished ones, and gets the `collect` methods.
///
/// Call those with no lock held, since the driver may call the program back.
pub trait Collector {
    type Tag;
    type Shared: AsMut<Inbox<Self::Tag>>;

    fn commands(&self) -> &Commands<Self::Shared, Self::Tag>;

    /// Must let go of the lock.
    fn begin_pass(&self, lock: LockOf<'_, Self>, _: &mut Pending<Self::Tag>) {
        drop(lock);
    }

    /// Takes all of `finished`, which is oldest first. No lock is held.
    fn deliver(&self, finished: &mut Vec<Finished<Self::Tag>>);

    /// Tells the user something about the device's stamps. No lock is held.
    fn warn(&self, text: &str);

    /// Takes the last `finished` commands of a pass, and the lock, in either order.
    fn end_pass(
        &self,
        finished: &mut Vec<Finished<Self::Tag>>,
        waiting: &Waiting,
    ) -> LockOf<'_, Self>;

    /// Follows the last pass of all, under the lock.
    fn on_close(&self, _: &mut Self::Shared) {}

    /// Follows every turn, with no lock held.
    fn after_turn(&self);

    /// `None`, with nothing done, if it is closed or another thread is collecting. Only the passes that must
    /// find everything wait for that thread. [`Pass::Last`] closes it, or has that thread do so.
    fn collect(&self, pass: Pass) -> Option<Waiting> {
        let handover = &self.commands().handover;
        let (mut lock, mut pending) = match pass {
            Pass::Quick | Pass::Finished(_) | Pass::Background { .. } => handover.try_turn(),
            Pass::Last => handover.close(),
            _ => handover.wait_for_turn(),
        }?;
        pending.take_from(lock.shared.as_mut());
        let (lock, waiting) = make_pass(self, lock, &mut pending, pass);
        end_turn(self, lock, pending);
        Some(waiting)
    }

    /// Makes `pass` after a wait, but for what the next wait can hide. `over_by` is when the wait
    /// of a [`Pass::Finished`] returned.
    fn collect_or_defer(&self, pass: Pass, over_by: Option<HostTime>) {
        let commands = self.commands();
        let Some((mut lock, mut pending)) = commands.handover.try_turn() else {
            return;
        };
        let inbox = lock.shared.as_mut();
        let mut batch = inbox.len();
        match pending.defer(inbox, pass, over_by) {
            Deferral::Nothing => {
                batch = NOT_DEFERRED;
                (lock, _) = make_pass(self, lock, &mut pending, pass);
            }
            Deferral::Delivery => {
                drop(lock);
                pending.poll(pass, |finished| self.deliver(finished));
                lock = commands.lock();
            }
            Deferral::Everything => {}
        }
        commands.deferred_batch.store(batch, Relaxed);
        end_turn(self, lock, pending);
    }

    /// Does what [`Collector::collect_or_defer`] has left, best just before a wait. Returns whether there was any.
    fn collect_deferred(&self) -> bool {
        let commands = self.commands();
        if commands.deferred_batch.load(Relaxed) == NOT_DEFERRED {
            return false;
        }
        let Some((mut lock, mut pending)) = commands.handover.try_turn() else {
            return false;
        };
        commands.deferred_batch.store(NOT_DEFERRED, Relaxed);
        let pass = pending.deferred_pass();
        if let Some(pass) = pass {
            (lock, _) = make_pass(self, lock, &mut pending, pass);
        }
        end_turn(self, lock, pending);
        pass.is_some()
    }

    /// Lets `inspect` see all pending commands, with no lock held, and then makes `pass`.
    fn inspect<R>(&self, pass: Pass, inspect: impl FnOnce(&Pending<Self::Tag>) -> R) -> Option<R> {
        let (mut lock, mut pending) = self.commands().handover.wait_for_turn()?;
        pending.take_from(lock.shared.as_mut());
        drop(lock);
        let result = inspect(&pending);
        let (lock, _) = make_pass(self, self.commands().lock(), &mut pending, pass);
        end_turn(self, lock, pending);
        Some(result)
    }
}

fn make_pass<'a, C: Collector + ?Sized>(
    owner: &'a C,
    lock: LockOf<'_, C>,
    pending: &mut Pending<C::Tag>,
    pass: Pass,
) -> (LockOf<'a, C>, Waiting) {
    owner.begin_pass(lock, pending);
    let waiting = pending.poll(pass, |finished| owner.deliver(finished));
    for text in pending.take_warnings() {
        owner.warn(&text);
    }
    let mut lock = owner.end_pass(pending.undelivered(), &waiting);
    pending.end_pass(lock.shared.as_mut());
    (lock, waiting)
}

fn end_turn<C: Collector + ?Sized>(
    owner: &C,
    mut lock: LockOf<'_, C>,
    pending: Box<Pending<C::Tag>>,
) {
    if let Some(mut pending) = lock.end(pending) {
        pending.take_from(lock.shared.as_mut());
        let (mut lock, _) = make_pass(owner, lock, &mut pending, Pass::Last);
        owner.on_close(&mut lock.shared);
    } else {
        drop(lock);
    }
    owner.after_turn();
}
