//! A stack for our own work on the program's threads, whose stacks may be a coroutine's few kilobytes.

use std::cell::Cell;

use corosensei::stack::{DefaultStack, Stack, StackPointer};

use super::race_checker;
use super::termination::handler_of;

/// The driver, and the program's callbacks through it, run there too. Only what is touched takes memory.
const SIZE: usize = 1 << 20;

/// A stack's base and limit, which can be copied in and out of a cell cheaply.
#[derive(Clone, Copy)]
struct Bounds(StackPointer, StackPointer);

// SAFETY: they are those of a `DefaultStack`, which `Owner` keeps for as long as `FREE` has them.
unsafe impl Stack for Bounds {
    fn base(&self) -> StackPointer {
        self.0
    }

    fn limit(&self) -> StackPointer {
        self.1
    }
}

struct Owner(Cell<Option<DefaultStack>>);

impl Drop for Owner {
    fn drop(&mut self) {
        FREE.set(None);
    }
}

thread_local! {
    /// `None` before the stack is made, while it is in use, and after it has gone.
    static FREE: Cell<Option<Bounds>> = const { Cell::new(None) };
    static OWNER: Owner = const { Owner(Cell::new(None)) };
    static WAS_TRIED: Cell<bool> = const { Cell::new(false) };
}

/// A garbage collector that stops threads with a signal would search our stack as if it were the
/// thread's. Those use SIGPWR or a real-time signal, so a program that handles one keeps its stacks.
fn may_have_collector() -> bool {
    let mut signals = (libc::SIGRTMIN()..libc::SIGRTMIN() + 8).chain([libc::SIGPWR]);
    signals.any(|signal| handler_of(signal) > libc::SIG_IGN)
}

/// Runs `work` on this thread's own stack, unless that is in use. It must not unwind.
#[inline(always)]
pub fn run<T>(work: impl FnOnce() -> T) -> T {
    let Some(stack) = FREE.take().or_else(make) else {
        return race_checker::exempting(|| in_place(work));
    };
    let result = corosensei::on_stack(stack, move || in_place(work));
    FREE.set(Some(stack));
    result
}

/// Never inlined, so that what `work` needs is no part of the caller's frame.
#[inline(never)]
fn in_place<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// `None` but for the thread's first time, and in a program that watches its stacks.
#[cold]
fn make() -> Option<Bounds> {
    // The flag comes first, since a signal handler may call OpenCL while the stack is being mapped.
    if WAS_TRIED.replace(true) || may_have_collector() || race_checker::is_present() {
        return None;
    }
    let stack = DefaultStack::new(SIZE).ok()?;
    let bounds = Bounds(stack.base(), stack.limit());
    OWNER.try_with(|owner| owner.0.set(Some(stack))).ok()?;
    Some(bounds)
}
