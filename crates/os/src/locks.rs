//! Locks and panics inside somebody else's program. `docs/contributing/architecture.md` has the lock order.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(2);

thread_local! {
    static IS_BUSY: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread may hold a lock of ours. A call that finds it so comes from a signal handler, and must take none.
#[inline(always)]
pub fn is_busy() -> bool {
    IS_BUSY.get()
}

/// For our own work on a thread of the program. It must not unwind.
#[inline(always)]
pub fn while_busy<T>(work: impl FnOnce() -> T) -> T {
    with_busy(true, work)
}

/// For a call within that work which may run the program's callbacks, and so is made with no lock held.
#[inline(always)]
pub fn calling_out<T>(call: impl FnOnce() -> T) -> T {
    with_busy(false, call)
}

#[inline(always)]
fn with_busy<T>(is_busy: bool, work: impl FnOnce() -> T) -> T {
    let before = IS_BUSY.replace(is_busy);
    let result = work();
    IS_BUSY.set(before);
    result
}

#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
pub fn try_lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

/// For the end of the process, when the holder may be a thread that a signal has interrupted.
pub fn lock_patiently<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    patiently(|| try_lock(mutex))
}

/// Repeats `attempt` until it succeeds, for two seconds at most.
pub fn patiently<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let mut deadline = None;
    loop {
        let result = attempt();
        if result.is_some() || Instant::now() > *deadline.get_or_insert(Instant::now() + PATIENCE) {
            return result;
        }
        std::thread::sleep(Duration::from_micros(50));
    }
}

/// The boundary that no panic passes on its way to the program.
#[inline(always)]
pub fn guarded<T: Default>(work: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_default()
}
