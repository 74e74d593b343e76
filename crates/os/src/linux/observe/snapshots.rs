//! The registers and the stack of a running thread, which the kernel copies in a timer's interrupt.
//!
//! The timer runs only once it has been asked to, so a thread costs nothing while it is not looked at.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU64, Ordering};

use perf_event_open_sys::bindings::{self as perf, perf_event_attr, perf_event_mmap_page};
use perf_event_open_sys::{ioctls, perf_event_open};

use super::{Registers, Thread};

const RING: usize = 64 << 10;
const STACK: u32 = 60 << 10;
/// Without privileges a snapshot is taken only outside the kernel, and the timer tries again this often.
const DELAY_NS: u64 = 200_000;
/// The kernel's numbers of the frame pointer, the stack pointer and the instruction pointer.
#[cfg(target_arch = "x86_64")]
const REGISTERS: u64 = 1 << 6 | 1 << 7 | 1 << 8;
/// Here the link register is the second.
#[cfg(not(target_arch = "x86_64"))]
const REGISTERS: u64 = 1 << 29 | 1 << 30 | 1 << 31 | 1 << 32;

#[derive(Debug)]
pub struct Snapshot {
    pub registers: Registers,
    /// From the stack pointer up.
    pub stack: Vec<u8>,
    /// The timer first found the thread in the kernel, so this may be of what it did after that.
    pub is_late: bool,
}

#[derive(Debug)]
pub struct Snapshots {
    event: File,
    /// A page of control words, and then the ring.
    mapped: *mut perf_event_mmap_page,
    page: usize,
    is_asked: bool,
    /// How long the timer had run by the last snapshot. It stands still while the thread has no processor.
    ran_ns: u64,
}

impl Snapshots {
    pub fn open(thread: &Thread) -> io::Result<Self> {
        let kinds = perf::PERF_SAMPLE_REGS_USER | perf::PERF_SAMPLE_STACK_USER;
        let mut wanted = perf_event_attr {
            type_: perf::PERF_TYPE_SOFTWARE,
            size: perf::PERF_ATTR_SIZE_VER3,
            config: perf::PERF_COUNT_SW_CPU_CLOCK as u64,
            sample_type: kinds as u64,
            sample_regs_user: REGISTERS,
            sample_stack_user: STACK,
            ..Default::default()
        };
        wanted.__bindgen_anon_1.sample_period = DELAY_NS;
        wanted.set_disabled(1);
        wanted.set_exclude_kernel(1);
        wanted.set_exclude_hv(1);
        // SAFETY: the structure is whole, and the descriptor and the mapping are new.
        unsafe {
            let flags = perf::PERF_FLAG_FD_CLOEXEC.into();
            let event = match perf_event_open(&mut wanted, thread.id as i32, -1, -1, flags) {
                ..0 => return Err(io::Error::last_os_error()),
                event => File::from_raw_fd(event),
            };
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let (rights, fd) = (libc::PROT_READ | libc::PROT_WRITE, event.as_raw_fd());
            match libc::mmap(null_mut(), page + RING, rights, libc::MAP_SHARED, fd, 0) {
                libc::MAP_FAILED => Err(io::ErrorKind::OutOfMemory.into()),
                mapped => Ok(Self {
                    event,
                    mapped: mapped.cast(),
                    page,
                    is_asked: false,
                    ran_ns: 0,
                }),
            }
        }
    }

    /// The thread gets one snapshot, as soon as it has run a little outside the kernel.
    pub fn ask(&mut self) {
        if !self.is_asked {
            // SAFETY: the request takes a plain number.
            self.is_asked = unsafe { ioctls::REFRESH(self.event.as_raw_fd(), 1) } == 0;
        }
    }

    /// The one that was asked for, once it is there.
    pub fn take(&mut self) -> Option<Snapshot> {
        // SAFETY: both words lie in the mapping, and the kernel treats them as atomics too.
        let [written, read] = unsafe {
            let control = self.mapped;
            [&raw mut (*control).data_head, &raw mut (*control).data_tail]
                .map(|word| AtomicU64::from_ptr(word))
        };
        let (mut at, end) = (
            read.load(Ordering::Relaxed),
            written.load(Ordering::Acquire),
        );
        let mut found = None;
        while at < end {
            let header = self.word(at);
            if header as u32 == perf::PERF_RECORD_SAMPLE {
                let is_late = self.lap_ns().is_ok_and(|ns| ns >= 2 * DELAY_NS);
                (found, self.is_asked) = (self.snapshot_at(at + 8, is_late), false);
            }
            at += (header >> 48).max(8);
        }
        read.store(end, Ordering::Release);
        found
    }

    /// How long the timer has run since this was last called.
    fn lap_ns(&mut self) -> io::Result<u64> {
        let mut count = [0; 8];
        self.event.read_exact(&mut count)?;
        let before = std::mem::replace(&mut self.ran_ns, u64::from_ne_bytes(count));
        Ok(self.ran_ns.saturating_sub(before))
    }

    /// It holds the kind of registers, the registers, the room for the stack, that room, and how much of it is used.
    fn snapshot_at(&self, at: u64, is_late: bool) -> Option<Snapshot> {
        (self.word(at) == perf::PERF_SAMPLE_REGS_ABI_64 as u64).then_some(())?;
        let count = u64::from(REGISTERS.count_ones());
        let field = |index: u64| self.word(at + 8 * index);
        let registers = Registers {
            frame: Some(field(1)),
            link: (count == 4).then(|| field(2)),
            stack: field(count - 1),
            instruction: field(count),
        };
        let room = field(count + 1).min(STACK.into()) / 8;
        let used = (field(count + 2 + room) / 8).min(room);
        let words = (0..used).map(|index| field(count + 2 + index).to_ne_bytes());
        let stack = Vec::from_iter(words).into_flattened();
        Some(Snapshot {
            registers,
            stack,
            is_late,
        })
    }

    fn word(&self, at: u64) -> u64 {
        let offset = self.page + ((at as usize % RING) & !7);
        // SAFETY: that is an aligned word of the ring.
        unsafe { self.mapped.byte_add(offset).cast::<u64>().read_volatile() }
    }
}

impl Drop for Snapshots {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `open` made, and nothing refers to it.
        unsafe { libc::munmap(self.mapped.cast(), self.page + RING) };
    }
}
