//! Locks and panics inside somebody else's program. `docs/contributing/architecture.md` has the lock order.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(2);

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
