//! Memory that two processes share.
//!
//! It is a System V segment, which is no file. So nobody can truncate it, close its descriptor or fill
//! its disk, no limit on files applies, and it tells when the other process has ended or called `exec`.

use std::io;
use std::ptr::null_mut;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

pub use crate::mapped::Mapped;

/// It begins as zeros. A page takes memory once it has been touched.
#[derive(Debug)]
pub struct SharedMemory {
    id: Option<i32>,
    mapped: Mapped,
    len: usize,
}

impl std::ops::Deref for SharedMemory {
    type Target = Mapped;

    #[inline(always)]
    fn deref(&self) -> &Mapped {
        &self.mapped
    }
}

fn checked(result: i32) -> io::Result<i32> {
    match result {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    }
}

fn status(id: i32) -> io::Result<libc::shmid_ds> {
    // SAFETY: the structure is plain data, which the call fills.
    unsafe {
        let mut status = std::mem::zeroed();
        checked(libc::shmctl(id, libc::IPC_STAT, &mut status)).map(|_| status)
    }
}

impl SharedMemory {
    /// Only the same user can attach it. It goes with the last process that has.
    pub fn create(len: usize) -> io::Result<Self> {
        let flags = libc::IPC_CREAT | libc::SHM_NORESERVE | 0o600;
        // SAFETY: the call takes plain values.
        let id = checked(unsafe { libc::shmget(libc::IPC_PRIVATE, len, flags) })?;
        let memory = Self::attach(id);
        // SAFETY: as above. Linux still lets it be attached while anybody has it.
        unsafe { libc::shmctl(id, libc::IPC_RMID, null_mut()) };
        memory
    }

    /// A forked child does not get it, and must not touch it.
    pub fn attach(id: i32) -> io::Result<Self> {
        let len = status(id)?.shm_segsz;
        // SAFETY: the system chooses the address, and the advice is for that range.
        unsafe {
            let start = libc::shmat(id, null_mut(), 0);
            if start == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            libc::madvise(start, len, libc::MADV_DONTFORK);
            libc::madvise(start, len, libc::MADV_DONTDUMP);
            Ok(Self {
                id: Some(id),
                mapped: Mapped::new(start.cast(), len),
                len,
            })
        }
    }

    /// For the threads of this process alone.
    pub fn private(len: usize) -> io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the system chooses the address.
        match unsafe { libc::mmap(null_mut(), len, access, flags, -1, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Self {
                id: None,
                // SAFETY: it has just been mapped, and is unmapped only when dropped.
                mapped: unsafe { Mapped::new(start.cast(), len) },
                len,
            }),
        }
    }

    pub fn id(&self) -> Option<i32> {
        self.id
    }

    /// Whether it is known that no other process has it any more.
    pub fn is_abandoned(&self) -> bool {
        self.id
            .is_some_and(|id| status(id).is_ok_and(|status| status.shm_nattch <= 1))
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        // SAFETY: this is the range that was mapped. Unmapping a segment detaches it.
        unsafe { libc::munmap(self.start().cast(), self.len) };
    }
}

const _: () = assert!(
    cfg!(target_endian = "little"),
    "a futex is the lower half of a word"
);

/// Sleeps until [`wake`], for at most `limit`, unless the word's lower half differs from `seen`'s. It may return early.
pub fn wait(word: &AtomicU64, seen: u64, limit: Duration) {
    let limit = libc::timespec {
        tv_sec: limit.as_secs() as _,
        tv_nsec: limit.subsec_nanos() as _,
    };
    let (word, seen, limit) = (word.as_ptr(), seen as u32, &raw const limit);
    // SAFETY: the word and the limit outlive the call.
    unsafe { libc::syscall(libc::SYS_futex, word, libc::FUTEX_WAIT, seen, limit) };
}

/// Wakes all who [`wait`] for the word, in any process. A signal handler may call it.
pub fn wake(word: &AtomicU64) {
    // SAFETY: the word outlives the call.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAKE, i32::MAX) };
}
