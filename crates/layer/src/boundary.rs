//! What keeps our code apart from the program's: its panics, its stack, its heap and its locks.

use std::ffi::{c_int, c_void};

use os::thread_exit::{self, Destructor};

#[global_allocator]
pub static ALLOCATOR: os::Allocator = os::Allocator::new();

/// Runs our own work on a thread of the program. It takes next to none of that thread's stack, and no panic leaves it.
#[inline(always)]
pub fn guarded<T: Default>(work: impl FnOnce() -> T) -> T {
    os::own_stack::run(|| os::locks::while_busy(|| os::locks::guarded(work)))
}

/// These two take the place of the system's functions in this module alone, for Rust's thread-local data and
/// for that of Tracy's client.
#[unsafe(no_mangle)]
unsafe extern "C" fn __cxa_thread_atexit_impl(
    destructor: Destructor,
    object: *mut c_void,
    _module: *mut c_void,
) -> c_int {
    // SAFETY: the caller asks for just that, and the layer is never unloaded.
    unsafe { thread_exit::register(destructor, object) };
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __cxa_thread_atexit(
    destructor: Destructor,
    object: *mut c_void,
    module: *mut c_void,
) -> c_int {
    // SAFETY: the arguments mean the same.
    unsafe { __cxa_thread_atexit_impl(destructor, object, module) }
}
