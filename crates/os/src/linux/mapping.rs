//! A part of a file in memory. What is stored there is in the file, however the process ends.

use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU64, Ordering::Release};

use crate::unix::files::without_fatal_signals;
use crate::unix::held_file::HeldFile;

#[derive(Debug)]
pub struct Mapping {
    /// Whole pages, which may begin before the part.
    pages: *mut u8,
    skipped: usize,
    len: usize,
}

// SAFETY: nothing else in this process maps the part.
unsafe impl Send for Mapping {}

impl Mapping {
    /// Grows the file to hold the part, whose `offset` is a multiple of 8. The disk's space is taken
    /// now, since running out of it later would end the program with SIGBUS.
    pub fn new(file: &HeldFile, offset: u64, len: usize) -> io::Result<Self> {
        let fd = file.get()?.as_raw_fd();
        without_fatal_signals(|| {
            loop {
                // SAFETY: the call takes plain values.
                match unsafe { libc::posix_fallocate(fd, offset as _, len as _) } {
                    0 => return Ok(()),
                    libc::EINTR => {}
                    error => return Err(io::Error::from_raw_os_error(error)),
                }
            }
        })?;
        // SAFETY: the calls take plain values, and the system chooses the address.
        unsafe {
            let skipped = (offset % libc::sysconf(libc::_SC_PAGESIZE) as u64) as usize;
            let (access, from) = (libc::PROT_READ | libc::PROT_WRITE, offset - skipped as u64);
            match libc::mmap(
                std::ptr::null_mut(),
                skipped + len,
                access,
                libc::MAP_SHARED,
                fd,
                from as _,
            ) {
                libc::MAP_FAILED => Err(io::Error::last_os_error()),
                pages => Ok(Self {
                    pages: pages.cast(),
                    skipped,
                    len,
                }),
            }
        }
    }

    #[inline]
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the part is mapped for as long as `self` lives.
        unsafe { std::slice::from_raw_parts_mut(self.pages.add(self.skipped), self.len) }
    }

    /// Stores eight bytes at once, and after all earlier stores. `at` is a multiple of 8.
    #[inline]
    pub fn commit(&mut self, at: usize, bytes: [u8; 8]) {
        let word = self
            .bytes()
            .get_mut(at..at + 8)
            .map(|word| word.as_mut_ptr().cast::<AtomicU64>());
        if let Some(word) = word.filter(|word| word.is_aligned()) {
            // SAFETY: the word is aligned, and lies in the part.
            unsafe { (*word).store(u64::from_ne_bytes(bytes), Release) };
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: these are the pages that `new` mapped.
        unsafe { libc::munmap(self.pages.cast(), self.skipped + self.len) };
    }
}
