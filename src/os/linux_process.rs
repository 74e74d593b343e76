//! Living in somebody else's process: signals, exit, fork and unloading.

use std::ffi::{CStr, c_void};
use std::io::{ErrorKind, Write};
use std::mem::zeroed;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::Path;
use std::ptr::null_mut;

/// Runs `work` with signals blocked. Threads that it starts never take the program's signals.
pub fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the sets are plain data, and are filled before they are read.
    let before = unsafe {
        let (mut all, mut before) = (zeroed(), zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
        before
    };
    let result = work();
    // SAFETY: `before` is the mask that this thread had.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, null_mut()) };
    result
}

/// Runs `work`, whose allocations last for good but are pointed to only from memory that
/// LeakSanitizer does not search. It would report them, and fail a healthy program.
pub fn exempt_from_leak_check<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: both functions take and return nothing, and are called only where they exist.
    let call = |name: &CStr| unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        match std::mem::transmute::<*mut c_void, Option<extern "C" fn()>>(address) {
            Some(function) => function(),
            None => _ = libc::dlerror(),
        }
    };
    call(c"__lsan_disable");
    let result = work();
    call(c"__lsan_enable");
    result
}

/// Writes to stderr. A closed pipe does not end the program.
pub fn write_stderr(text: &str) {
    with_signals_blocked(|| {
        let written = std::io::stderr().write_all(text.as_bytes());
        if written.is_err_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            // SAFETY: the set is filled before it is read, and a zero timeout never waits.
            unsafe {
                let mut pipe = zeroed();
                libc::sigemptyset(&mut pipe);
                libc::sigaddset(&mut pipe, libc::SIGPIPE);
                libc::sigtimedwait(&pipe, null_mut(), &zeroed());
            }
        }
    });
}

/// Whether the main thread has left through `pthread_exit`, and every thread that remains has a
/// name that begins with one of `names`.
pub fn only_threads_remain(names: &[&str]) -> bool {
    // The link goes with the main thread. Reading it takes no descriptor from the program.
    if std::fs::read_link("/proc/self/exe").is_ok() {
        return false;
    }
    let status = |folder: &Path| std::fs::read(folder.join("status")).unwrap_or_default();
    let has_ended = |status: &[u8]| status.windows(8).any(|text| text == b"State:\tZ");
    let is_named = |status: &[u8]| {
        let name = status.strip_prefix(b"Name:\t").unwrap_or_default();
        names.iter().any(|start| name.starts_with(start.as_bytes()))
    };
    has_ended(&status(Path::new("/proc/self")))
        && std::fs::read_dir("/proc/self/task").is_ok_and(|threads| {
            threads
                .map(|thread| thread.map_or(Vec::new(), |thread| status(&thread.path())))
                .all(|status| has_ended(&status) || is_named(&status))
        })
}

pub fn on_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a plain function, in a module that `keep_loaded` holds.
    unsafe { libc::atexit(handler) };
}

pub fn on_fork_in_child(handler: extern "C" fn()) {
    // SAFETY: as in `on_exit`.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// Stops `dlclose` from unmapping the module that holds `code`.
pub fn keep_loaded(code: *const c_void) {
    // SAFETY: `dladdr` takes any address and fills `module`; `RTLD_NOLOAD` runs no new code.
    unsafe {
        let mut module: libc::Dl_info = zeroed();
        if libc::dladdr(std::ptr::without_provenance(code.addr()), &mut module) != 0 {
            let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
            if libc::dlopen(module.dli_fname, flags).is_null() {
                // The main program is not found by name. Leave no error for the program to find.
                libc::dlerror();
            }
        }
    }
}

/// Returns false if any copy of this library in this process has claimed `address` before.
///
/// Static copies share no symbol, so they meet at the name of an abstract socket, which receives
/// nothing. Every release must form that name in the same way.
pub fn claim(address: usize) -> bool {
    // SAFETY: `getauxval` has no preconditions.
    let stack = unsafe { libc::getauxval(libc::AT_RANDOM) } as usize;
    // The stack's address tells equal pids of two containers apart. Hashing keeps both private.
    let mixed =
        (address as u64 ^ (stack as u64).rotate_left(32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let name = format!("tracy-opencl/{}/{:08x}", std::process::id(), mixed >> 32);
    match SocketAddr::from_abstract_name(name).and_then(|name| UnixDatagram::bind_addr(&name)) {
        Ok(socket) => {
            let _ = socket.shutdown(std::net::Shutdown::Both);
            std::mem::forget(socket);
            true
        }
        Err(error) => error.kind() != ErrorKind::AddrInUse,
    }
}

/// Whether `call` sets `errno`, which is left as it was.
#[inline]
pub fn sets_errno(call: impl FnOnce()) -> bool {
    // SAFETY: the location is this thread's own `errno`.
    unsafe {
        let errno = libc::__errno_location();
        let before = errno.replace(0);
        call();
        errno.replace(before) != 0
    }
}
