//! What keeps our code apart from the program's: its panics, its stack, its heap and its locks.

#[global_allocator]
pub static ALLOCATOR: os::Allocator = os::Allocator::new();

/// Runs our own work on a thread of the program. It takes next to none of that thread's stack, and no panic leaves it.
#[inline(always)]
pub fn guarded<T: Default>(work: impl FnOnce() -> T) -> T {
    os::own_stack::run(|| os::locks::while_busy(|| os::locks::guarded(work)))
}

os::replace_thread_exit!();
