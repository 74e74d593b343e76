//! The threads of a process, and its beginning and end.

use std::ffi::{OsStr, c_int};
use std::fmt::Display;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

use crate::unix::process::{IS_FORKED, signal_set, until_nul};

/// The system's id and name for the calling thread.
pub fn this_thread() -> (u32, String) {
    let mut name = [0_u8; 17];
    // SAFETY: a name has at most 16 bytes, and `gettid` has no preconditions.
    let id = unsafe {
        libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr());
        libc::syscall(libc::SYS_gettid)
    };
    (id as u32, until_nul(&name))
}

/// Lets that process read our memory, although Yama allows it only to our ancestors.
pub fn allow_reading_by(process: u32) {
    const PR_SET_PTRACER: libc::c_int = 0x5961_6d61;
    // SAFETY: the call takes plain values. Without Yama it fails, and does nothing.
    unsafe { libc::prctl(PR_SET_PTRACER, libc::c_ulong::from(process), 0, 0, 0) };
}

/// Gives an environment variable a new value, if it has one.
pub fn replace_variable(name: &str, value: &OsStr) {
    if std::env::var_os(name).is_some() {
        // SAFETY: the variable exists, so glibc swaps one pointer and frees nothing. Other threads, and
        // code that is still walking the old string, see one value or the other.
        unsafe { std::env::set_var(name, value) };
    }
}

/// A line of `/proc/ID/status`, for a process or a thread.
pub(super) fn status_field(id: impl Display, name: &str) -> Option<String> {
    let status = std::fs::read(format!("/proc/{id}/status")).ok()?;
    let value = |line: &str| Some(line.strip_prefix(name)?.strip_prefix(":\t")?.into());
    String::from_utf8_lossy(&status).lines().find_map(value)
}

pub(super) fn is_zombie(id: impl Display) -> Option<bool> {
    Some(status_field(id, "State")?.starts_with('Z'))
}

/// The threads of this process, as ids for [`status_field`].
pub(super) fn threads() -> Option<Vec<String>> {
    let id = |thread: std::fs::DirEntry| format!("self/task/{}", thread.file_name().display());
    let all = std::fs::read_dir("/proc/self/task").ok()?;
    all.map(|thread| thread.ok().map(id)).collect()
}

pub fn has_thread_named(name: &str) -> bool {
    let is_named = |thread| status_field(thread, "Name").is_some_and(|its| its == name);
    threads().into_iter().flatten().any(is_named)
}

/// Runs `$handler` as the module is loaded.
#[macro_export]
macro_rules! on_load {
    ($handler:path) => {
        #[used]
        #[unsafe(link_section = ".init_array")]
        static ON_LOAD: extern "C" fn() = $handler;
    };
}

/// Runs `$handler` among the destructors of the modules, after the program's `atexit` handlers.
#[macro_export]
macro_rules! on_unload {
    ($handler:path) => {
        #[used]
        #[unsafe(link_section = ".fini_array")]
        static ON_UNLOAD: extern "C" fn() = $handler;
    };
}

/// Called from a module's destructor at exit, it runs `handler` after those of all other modules.
pub fn after_destructors(handler: extern "C" fn()) {
    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(), argument: usize) -> c_int;
    }
    // `atexit` would have this module's destructor run it early.
    // SAFETY: this module is never unloaded, and the handler ignores its arguments.
    if unsafe { on_exit(handler, 0) } != 0 {
        handler();
    }
}

/// It runs no module's destructors.
pub fn exit_at_once() -> ! {
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(0) }
}

/// For a forked child that has let go of all that it inherited, and starts again.
pub fn forget_fork() {
    IS_FORKED.store(false, Relaxed);
}

/// Whether the page at `address` can be read, found out with no fault.
pub fn is_readable(address: u64) -> bool {
    const NO_SUCH_ACTION: c_int = -1;
    let (before, mask) = (errno::errno(), address & !7);
    let (no_old_mask, size) = (0_usize, 8_usize);
    let call = libc::SYS_rt_sigprocmask;
    // SAFETY: the kernel reads the mask before it refuses the action, and so changes nothing.
    unsafe { libc::syscall(call, NO_SUCH_ACTION, mask, no_old_mask, size) };
    let is_readable = address >= 8 && errno::errno().0 != libc::EFAULT;
    errno::set_errno(before);
    is_readable
}

/// The signal must be blocked.
pub fn take_if_pending(signal: c_int) {
    // SAFETY: the set is initialized, and a zero timeout never waits.
    unsafe { libc::sigtimedwait(&signal_set(&[signal]), null_mut(), &std::mem::zeroed()) };
}

/// The calling thread's nanoseconds on a processor, and how often it has gone to sleep.
pub fn thread_usage() -> Option<(u64, u64)> {
    const OF_THREAD: libc::c_int = 1;
    // SAFETY: zero is valid for each field, and the call only fills them.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::getrusage(OF_THREAD, &mut usage) == 0).then_some(usage)
    }?;
    let ns = |time: libc::timeval| time.tv_sec as u64 * 1_000_000_000 + time.tv_usec as u64 * 1000;
    Some((
        ns(usage.ru_utime) + ns(usage.ru_stime),
        usage.ru_nvcsw as u64,
    ))
}
