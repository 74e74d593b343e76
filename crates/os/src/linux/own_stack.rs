//! A stack for our own work on the program's threads, whose stacks may be a coroutine's few kilobytes.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use corosensei::stack::DefaultStack;

use super::termination::handler_of;

/// The driver, and the program's callbacks through it, run there too. Only what is touched takes memory.
const SIZE: usize = 1 << 20;

static STAYS_IN_PLACE: AtomicBool = AtomicBool::new(false);

enum State {
    Unmade,
    Free(DefaultStack),
    InUse,
}

thread_local! {
    static STATE: Cell<State> = const { Cell::new(State::Unmade) };
}

/// A garbage collector that stops threads with a signal would search our stack as if it were the
/// thread's. Those use SIGPWR or a real-time signal, so a program that handles one keeps its stacks.
pub fn allow_for_garbage_collectors() {
    let mut signals = (libc::SIGRTMIN()..libc::SIGRTMIN() + 8).chain([libc::SIGPWR]);
    STAYS_IN_PLACE.store(
        signals.any(|signal| handler_of(signal) > libc::SIG_IGN),
        Relaxed,
    );
}

/// Runs `work` on this thread's own stack, unless that is in use. It must not unwind.
#[inline(always)]
pub fn run<T>(work: impl FnOnce() -> T) -> T {
    let (mut work, mut result) = (Some(work), None);
    switch(&mut || result = work.take().map(|work| work()));
    // SAFETY: `switch` always calls it.
    unsafe { result.unwrap_unchecked() }
}

/// Never inlined, so that what `work` needs is no part of the caller's frame.
#[inline(never)]
fn switch(work: &mut dyn FnMut()) {
    let ran = STATE.try_with(|state| {
        let mut stack = match state.replace(State::InUse) {
            State::Free(stack) => stack,
            State::Unmade if !STAYS_IN_PLACE.load(Relaxed) => DefaultStack::new(SIZE).ok()?,
            _ => return None,
        };
        corosensei::on_stack(&mut stack, &mut *work);
        state.set(State::Free(stack));
        Some(())
    });
    if ran != Ok(Some(())) {
        work();
    }
}
