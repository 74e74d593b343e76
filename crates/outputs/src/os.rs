//! The system calls that the standard library lacks.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, RawFd};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{SigSet, SigmaskHow, Signal};

/// Writes all of `bytes`. A closed pipe or a file size limit is an error here, never a signal.
pub fn write_all(fd: BorrowedFd, bytes: &[u8]) -> io::Result<()> {
    let fatal = Signal::SIGPIPE | Signal::SIGXFSZ;
    let mask = fatal.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let result = write_until_done(fd, bytes);
    match result {
        Err(Errno::EPIPE) => discard_pending(Signal::SIGPIPE),
        Err(Errno::EFBIG) => discard_pending(Signal::SIGXFSZ),
        _ => {}
    }
    mask.thread_set_mask()?;
    Ok(result?)
}

fn write_until_done(fd: BorrowedFd, mut bytes: &[u8]) -> Result<(), Errno> {
    while !bytes.is_empty() {
        match nix::unistd::write(fd, bytes) {
            Ok(0) => return Err(Errno::EIO),
            Ok(written) => bytes = bytes.get(written..).unwrap_or_default(),
            Err(Errno::EINTR) => {}
            // The program may have made its stderr non-blocking.
            Err(Errno::EAGAIN) => {
                let _ = poll(
                    &mut [PollFd::new(fd, PollFlags::POLLOUT)],
                    PollTimeout::NONE,
                );
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn discard_pending(signal: Signal) {
    let at_once = nix::sys::time::TimeSpec::new(0, 0);
    // SAFETY: the set and the timeout outlive the call, and the info pointer may be null.
    unsafe {
        libc::sigtimedwait(
            SigSet::from(signal).as_ref(),
            std::ptr::null_mut(),
            at_once.as_ref(),
        )
    };
}

/// Moves a file off descriptors 0 to 2, where a program that closed one would print into it.
pub fn away_from_standard_streams(file: File) -> io::Result<File> {
    if file.as_raw_fd() > 2 {
        Ok(file)
    } else {
        file.try_clone()
    }
}

/// A descriptor of our own for what `descriptor` is open on. It shares the offset.
pub fn duplicate(descriptor: RawFd) -> io::Result<File> {
    // SAFETY: `fcntl` checks the number, and the descriptor that it returns is new.
    unsafe {
        let copy = Errno::result(libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0))?;
        Ok(File::from_raw_fd(copy))
    }
}

/// Locks `file` until it is closed. False only if someone else holds it: some file systems have no locks.
pub fn lock_unless_taken(file: &File) -> bool {
    // SAFETY: the descriptor is open for as long as `file` is borrowed.
    let result = unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) };
    Errno::result(result) != Err(Errno::EWOULDBLOCK)
}

fn whole_file_lock() -> libc::flock {
    // SAFETY: `flock` holds only integers, and zeros select the whole file.
    let mut lock: libc::flock = unsafe { std::mem::zeroed() };
    lock.l_type = libc::F_WRLCK as _;
    lock
}

/// Takes a lock that ends with this process or its next `exec`, and that forked children do not inherit.
pub fn hold_while_alive(file: &File) {
    let _ = fcntl(file, FcntlArg::F_SETLK(&whole_file_lock()));
}

/// Whether another process has called [`hold_while_alive`] on this file and still lives.
pub fn is_held(file: &File) -> bool {
    let mut lock = whole_file_lock();
    fcntl(file, FcntlArg::F_GETLK(&mut lock)).is_ok() && i32::from(lock.l_type) != libc::F_UNLCK
}
