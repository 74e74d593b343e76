//! Spares the bundled client a system call in each Begin and End.
//!
//! With a manual lifetime it asks the kernel for the thread's id every time, which costs more than
//! the rest of a zone. `scripts/build.sh` sends its calls to `syscall` here.

use std::cell::Cell;
use std::ffi::c_long;

thread_local! {
    /// Stale in a forked child, where the client does not run.
    static ID: Cell<c_long> = const { Cell::new(0) };
}

/// Linux passes variadic integers as it does named ones, and no system call takes more than six.
#[unsafe(no_mangle)]
unsafe extern "C" fn tracy_opencl_client_syscall(
    number: c_long,
    a: c_long,
    b: c_long,
    c: c_long,
    d: c_long,
    e: c_long,
    f: c_long,
) -> c_long {
    // SAFETY: the arguments are those of a call to `syscall`.
    let call = || unsafe { libc::syscall(number, a, b, c, d, e, f) };
    if number != libc::SYS_gettid {
        return call();
    }
    ID.with(|id| {
        if id.get() == 0 {
            id.set(call());
        }
        id.get()
    })
}
