//! Living in somebody else's process: its threads, signal masks, exit and fork.

use std::ffi::{CStr, OsStr, OsString, c_int};
use std::mem::zeroed;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::modules::keep_loaded;

static IS_FORKED: AtomicBool = AtomicBool::new(false);

pub(super) fn signal_set(signals: &[c_int]) -> libc::sigset_t {
    // SAFETY: the set is plain data, and is emptied first.
    unsafe {
        let mut set = zeroed();
        libc::sigemptyset(&mut set);
        signals
            .iter()
            .for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

/// The signal mask that a thread had, which it gets back however its scope is left.
pub(super) struct Blocked(libc::sigset_t);

impl Blocked {
    pub(super) fn new(signals: &libc::sigset_t) -> Self {
        let mut before = signal_set(&[]);
        // SAFETY: both sets are initialized.
        unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, signals, &mut before) };
        Self(before)
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        // SAFETY: this is the mask that the thread had.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, null_mut()) };
    }
}

/// Runs `work` with signals blocked. Threads that it starts never take the program's signals.
pub fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    let mut all = signal_set(&[]);
    // SAFETY: the set is initialized.
    unsafe { libc::sigfillset(&mut all) };
    let _blocked = Blocked::new(&all);
    work()
}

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

pub fn hostname() -> String {
    let mut name = [0_u8; 256];
    // SAFETY: the buffer has the size that we state.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    until_nul(&name)
}

/// The reverse of `as_encoded_bytes`.
pub fn text_from_bytes(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}

/// Gives an environment variable a new value, if it has one.
pub fn replace_variable(name: &str, value: &OsStr) {
    if std::env::var_os(name).is_some() {
        // SAFETY: the variable exists, so glibc swaps one pointer and frees nothing. Other threads, and
        // code that is still walking the old string, see one value or the other.
        unsafe { std::env::set_var(name, value) };
    }
}

fn until_nul(bytes: &[u8]) -> String {
    let text = CStr::from_bytes_until_nul(bytes).unwrap_or_default();
    text.to_string_lossy().into_owned()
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

pub fn has_thread_named(name: &str) -> bool {
    let threads = std::fs::read_dir("/proc/self/task")
        .into_iter()
        .flatten()
        .flatten();
    let mut names =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("comm")).ok());
    names.any(|its| its.trim_end() == name)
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

pub fn on_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a plain function, in a module that [`watch_for_fork`] keeps loaded.
    unsafe { libc::atexit(handler) };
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
    // `atexit` would have this module's destructor run it early, and `__cxa_atexit` is wrapped.
    // SAFETY: this module is never unloaded, and the handler ignores its arguments.
    if unsafe { on_exit(handler, 0) } != 0 {
        handler();
    }
}

pub fn on_fork_in_child(handler: extern "C" fn()) {
    // SAFETY: as in `on_exit`.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// Call it first, with no lock held. It also keeps our code loaded, for our threads and handlers.
pub fn watch_for_fork() {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    extern "C" fn note_fork() {
        IS_FORKED.store(true, Relaxed);
    }
    if !IS_WATCHING.swap(true, Relaxed) {
        on_fork_in_child(note_fork);
        keep_loaded(note_fork as *const _);
    }
}

/// For a forked child that has let go of all that it inherited, and starts again.
pub fn forget_fork() {
    IS_FORKED.store(false, Relaxed);
}

/// In a forked child, any lock may be held by a thread that no longer exists.
#[inline(always)]
pub fn is_forked() -> bool {
    IS_FORKED.load(Relaxed)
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
