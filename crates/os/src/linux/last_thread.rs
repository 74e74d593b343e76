//! A process ends with its last thread, which our threads must not prevent.
//!
//! That can only happen once the main thread has left through `pthread_exit`. Nothing is polled until then.

use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use super::process::{is_zombie, status_field, threads};

const POLL: Duration = Duration::from_millis(100);
/// Claimed like a client's address, which it cannot be.
const EXIT: usize = 1;

/// How the names of the threads that do not count begin, and what starts one of them.
type Ours = (&'static [&'static str], fn(fn()));

/// A thread's destructor takes no argument to find it by.
static OURS: OnceLock<Ours> = OnceLock::new();

/// Has the process exit once all its threads have one of `names`.
pub fn end_with_last_thread(names: &'static [&'static str], spawn: fn(fn())) {
    /// A forked child has a main thread of its own.
    static WATCHED: AtomicU32 = AtomicU32::new(0);
    extern "C" fn on_leaving(_: *mut c_void) {
        OURS.get().inspect(|(_, spawn)| spawn(poll));
    }
    let main = std::process::id();
    OURS.get_or_init(|| (names, spawn));
    if WATCHED.swap(main, Relaxed) == main {
        return;
    }
    let mut key = 0;
    // SAFETY: the calls take plain values. Any value but null has the destructor run.
    let is_watched = unsafe {
        libc::syscall(libc::SYS_gettid) as u32 == main
            && libc::pthread_key_create(&mut key, Some(on_leaving)) == 0
            && libc::pthread_setspecific(key, (&raw const WATCHED).cast()) == 0
    };
    if !is_watched {
        spawn(|| {
            wait_for_main_thread();
            poll();
        });
    }
}

/// Joining it would take that from the program. The kernel also hands on a lock whose holder ends,
/// so this waits for one that names the main thread as its holder. It returns at once if it cannot.
fn wait_for_main_thread() {
    let lock = AtomicU32::new(std::process::id());
    // SAFETY: the word outlives the call, and zero is the parameter of the ordinary policy.
    unsafe {
        // The main thread would inherit a real-time priority from us.
        libc::sched_setscheduler(0, 0, &std::mem::zeroed());
        let operation = libc::FUTEX_LOCK_PI | libc::FUTEX_PRIVATE_FLAG;
        libc::syscall(libc::SYS_futex, lock.as_ptr(), operation, 0, 0_usize);
    }
}

fn poll() {
    let is_over = |(names, _): &Ours| only_threads_remain(names);
    while !OURS.get().is_some_and(is_over) {
        std::thread::sleep(POLL);
    }
    // The library and the layer may each be here at once.
    if super::modules::claim(EXIT) {
        std::process::exit(0);
    }
}

/// Whether the main thread has left through `pthread_exit`, and every thread that remains has a
/// name that begins with one of `names`.
fn only_threads_remain(names: &[&str]) -> bool {
    // The link goes with the main thread. Reading it takes no descriptor from the program.
    if std::fs::read_link("/proc/self/exe").is_ok() {
        return false;
    }
    let is_named = |name: String| names.iter().any(|start| name.starts_with(start));
    let is_harmless = |thread: &String| {
        is_zombie(thread) == Some(true) || status_field(thread, "Name").is_some_and(is_named)
    };
    is_zombie("self") == Some(true) && threads().is_some_and(|all| all.iter().all(is_harmless))
}
