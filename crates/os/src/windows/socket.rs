//! A socket that C code uses.

use std::mem::ManuallyDrop;
use std::os::windows::io::{FromRawSocket, IntoRawSocket, OwnedSocket};
use std::sync::atomic::{AtomicI64, AtomicIsize, Ordering::SeqCst};
use std::time::Duration;

/// Its number, and when the last write to it ended.
pub struct LentSocket(AtomicIsize, AtomicI64);

impl LentSocket {
    pub const fn none() -> Self {
        Self(AtomicIsize::new(-1), AtomicI64::new(0))
    }

    /// Returns its number. The borrower closes it.
    pub fn lend(&self, socket: impl IntoRawSocket) -> isize {
        let number = socket.into_raw_socket() as isize;
        self.0.store(number, SeqCst);
        number
    }

    /// Every write to it goes through this.
    pub fn sending<T>(&self, send: impl FnOnce() -> T) -> T {
        self.1.store(i64::MAX, SeqCst);
        let sent = send();
        self.1.store(super::now().0, SeqCst);
        sent
    }

    /// Whether a write is under way, or was within `time`.
    pub fn has_sent_within(&self, time: Duration) -> bool {
        self.1.load(SeqCst) > super::now().0 - time.as_nanos() as i64
    }

    pub fn if_open(&self) -> Option<isize> {
        Some(self.0.load(SeqCst)).filter(|&number| number != -1)
    }

    /// # Safety
    /// The borrower must not have closed it, nor use it again.
    pub unsafe fn close(&self) {
        // SAFETY: the caller vouches for that.
        drop(
            self.if_open()
                .map(|number| unsafe { OwnedSocket::from_raw_socket(number as _) }),
        );
    }

    /// # Safety
    /// `number` must be one that [`LentSocket::lend`] returned for a `T`.
    pub unsafe fn borrow<T: FromRawSocket>(number: isize) -> ManuallyDrop<T> {
        // SAFETY: the caller vouches for the number, and it is not closed here.
        ManuallyDrop::new(unsafe { T::from_raw_socket(number as _) })
    }
}
