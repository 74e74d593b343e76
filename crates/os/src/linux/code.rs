//! Memory that holds code.

use std::fs::{self, DirEntry};
use std::io;
use std::ops::Range;
use std::time::{Duration, Instant};

use libc::{PROT_EXEC, PROT_READ, PROT_WRITE};

/// Long enough for a thread that waits for a processor to get one.
const PATIENCE: Duration = Duration::from_millis(100);

/// Writable memory that lasts for good. False if something else is there.
pub fn allocate_at(address: usize, length: usize) -> bool {
    let (access, flags) = (
        PROT_READ | PROT_WRITE,
        libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
    );
    // SAFETY: the address is only a hint, and what is unmapped is new.
    unsafe {
        let given = libc::mmap(address as _, length, access, flags, -1, 0);
        if given != libc::MAP_FAILED && given as usize != address {
            libc::munmap(given, length);
        }
        given as usize == address
    }
}

/// # Safety
/// Nothing may write to its pages any more.
pub unsafe fn make_executable(code: Range<usize>) -> io::Result<()> {
    // SAFETY: the caller vouches for that.
    unsafe { protect(code, PROT_READ | PROT_EXEC) }
}

/// Other threads may go on running the code meanwhile.
///
/// # Safety
/// Its pages must hold only code and constants.
pub unsafe fn while_writable(code: Range<usize>, change: impl FnOnce()) -> io::Result<()> {
    // SAFETY: the caller vouches for that.
    unsafe {
        protect(code.clone(), PROT_READ | PROT_WRITE | PROT_EXEC)?;
        wait_for_running_threads();
        change();
        // SELinux may refuse this for a changed file, which then stays as it is.
        let _ = make_executable(code);
    }
    Ok(())
}

/// A thread that has just entered a function would go on in the middle of what is written there. Threads that
/// race to a loader's first call soon block in it. One that keeps running is long past any function's start.
fn wait_for_running_threads() {
    let is_running = |thread: DirEntry| {
        let about = fs::read_to_string(thread.path().join("stat")).unwrap_or_default();
        about
            .rsplit_once(") ")
            .is_some_and(|(_, state)| state.starts_with(['R', 'D']))
    };
    let began = Instant::now();
    // This thread is one of them.
    while fs::read_dir("/proc/self/task")
        .into_iter()
        .flatten()
        .flatten()
        .map(is_running)
        .filter(|&its| its)
        .count()
        > 1
        && began.elapsed() < PATIENCE
    {
        std::thread::sleep(Duration::from_micros(200));
    }
}

unsafe fn protect(range: Range<usize>, access: i32) -> io::Result<()> {
    // SAFETY: the callers vouch for the range.
    let result = unsafe {
        let start = range.start - range.start % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::mprotect(start as _, range.end - start, access)
    };
    (result == 0)
        .then_some(())
        .ok_or_else(io::Error::last_os_error)
}
