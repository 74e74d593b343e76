//! Memory that holds code.

use std::io;
use std::ops::Range;

use libc::{PROT_EXEC, PROT_READ, PROT_WRITE};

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
        change();
        // SELinux may refuse this for a changed file, which then stays as it is.
        let _ = make_executable(code);
    }
    Ok(())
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
