//! `--hash-transfers`: what an upload sends, and what a blocking read brings.
//!
//! A write that does not block reads the host's memory later. The analysis knows whether something was yet to fill it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use record::{Action, Call, Detail};
use xxhash_rust::xxh3::xxh3_64;

use crate::arguments::items;

#[derive(Default)]
pub struct Hashing {
    /// The host must not touch some of its memory while a command that uses it is pending.
    has_shared_memory: AtomicBool,
}

/// Some of the host's memory.
pub struct Moved {
    address: u64,
    size: u64,
    detail: fn(u64) -> Detail,
}

impl Hashing {
    /// What this call moves, if that can be read now. It must see every call.
    pub fn moved_by(&self, call: &Call<'_>) -> Option<Moved> {
        let is_blocking = call.command.is_none_or(|command| command.is_blocking);
        let detail = match call.function.action {
            _ if call.status != 0 => return None,
            Action::Write if is_blocking || !self.has_shared_memory.load(Relaxed) => {
                Detail::Uploads
            }
            Action::MakeMemory if call.bytes > 0 => Detail::Uploads,
            Action::Read if is_blocking => Detail::Downloads,
            Action::MakePointer => {
                self.has_shared_memory.store(true, Relaxed);
                return None;
            }
            _ => return None,
        };
        // Images and rectangles have no `size`, and may lie in pieces.
        let (address, size) = call.argument("host_ptr").zip(call.argument("size"))?;
        Some(Moved {
            address,
            size,
            detail,
        })
    }
}

impl Moved {
    /// `None` for memory that only a device can read, which some drivers accept in the place of the host's.
    ///
    /// # Safety
    /// Its call must not yet have returned to the program.
    pub unsafe fn hash(self) -> Option<Detail> {
        let last = self.address.checked_add(self.size.checked_sub(1)?)?;
        (os::is_readable(self.address) && os::is_readable(last)).then(|| {
            // SAFETY: the driver has accepted that memory as one allocation, and the program must leave it alone.
            (self.detail)(xxh3_64(unsafe {
                items(self.address as *const u8, self.size as usize)
            }))
        })
    }
}
