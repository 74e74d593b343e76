//! A socket that C code uses, and that the program may close.

use std::ffi::c_int;
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, IntoRawFd};
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::SeqCst};

/// A program that closes descriptors wholesale gets the lowest numbers again, and the borrower would
/// read and write the program's files. This one is still within the usual limit of 1024.
const FIRST_DESCRIPTOR: c_int = 900;

/// Its number may be another file's by now.
pub struct LentSocket {
    number: AtomicI32,
    inode: AtomicU64,
}

impl LentSocket {
    pub const fn none() -> Self {
        Self {
            number: AtomicI32::new(-1),
            inode: AtomicU64::new(0),
        }
    }

    /// Returns its number, which is a high one where the limit allows. The borrower closes it.
    pub fn lend(&self, socket: impl IntoRawFd) -> isize {
        let given = socket.into_raw_fd();
        // SAFETY: nothing else has the socket's number yet.
        let number = unsafe {
            let moved = libc::fcntl(given, libc::F_DUPFD_CLOEXEC, FIRST_DESCRIPTOR);
            if moved >= 0 {
                libc::close(given);
            }
            moved.max(given)
        };
        self.inode.store(inode(number).unwrap_or(0), SeqCst);
        self.number.store(number, SeqCst);
        number as isize
    }

    /// Every write to it goes through this. The system itself knows when the last one was.
    pub fn sending<T>(&self, send: impl FnOnce() -> T) -> T {
        send()
    }

    pub fn if_open(&self) -> Option<isize> {
        let number = self.number.load(SeqCst);
        (inode(number)? == self.inode.load(SeqCst)).then_some(number as isize)
    }

    /// # Safety
    /// The borrower must not use it again.
    pub unsafe fn close(&self) {
        if let Some(number) = self.if_open() {
            // SAFETY: the caller vouches for that.
            unsafe { libc::close(number as c_int) };
        }
    }

    /// # Safety
    /// `number` must be one that [`LentSocket::lend`] returned for a `T`.
    pub unsafe fn borrow<T: FromRawFd>(number: isize) -> ManuallyDrop<T> {
        // SAFETY: the caller vouches for the number, and it is not closed here.
        ManuallyDrop::new(unsafe { T::from_raw_fd(number as c_int) })
    }
}

#[allow(
    clippy::useless_conversion,
    reason = "the field is narrower on 32-bit targets"
)]
fn inode(number: c_int) -> Option<u64> {
    // SAFETY: `fstat` takes any number, and only fills `file`.
    unsafe {
        let mut file: libc::stat = std::mem::zeroed();
        let is_open = libc::fstat(number, &mut file) == 0;
        (is_open && file.st_mode as libc::mode_t & libc::S_IFMT == libc::S_IFSOCK)
            .then_some(file.st_ino.into())
    }
}
