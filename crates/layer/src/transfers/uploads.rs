//! `--hash-transfers`: what an upload sends.
//!
//! A write that does not block reads the host's memory later. What is there now is what it will
//! send, unless something is yet to fill that memory.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use os::locks::lock;
use record::Call;
use record::overlap::Busy;
use xxhash_rust::xxh3::xxh3_64;

use crate::arguments::items;

/// In the names of the functions that fill the host's memory.
const FILLING: [&str; 3] = ["Read", "Map", "Memcpy"];

#[derive(Default)]
pub struct Uploads {
    /// The addresses that reads and maps have been asked to fill without blocking.
    filled_later: Mutex<Busy<4096>>,
    /// Any memory may be.
    is_in_doubt: AtomicBool,
}

impl Uploads {
    /// The address and the size of what this call uploads, if that can be read now. It must see every call.
    pub fn sent_by(&self, call: &Call<'_>) -> Option<(u64, u64)> {
        let is_blocking = call.command.is_none_or(|command| command.is_blocking);
        let size = || call.argument("size").filter(|_| call.status == 0);
        let range = |address: Option<u64>| address.zip(size());
        let bounds =
            |(address, size): (u64, u64)| (address as i64, address.saturating_add(size) as i64);
        let fills = |range| lock(&self.filled_later).add(bounds(range).0, bounds(range).1);
        match &*call.function.name {
            "clEnqueueWriteBuffer" => {
                let is_ready = |range| {
                    let (start, end) = bounds(range);
                    let is_free = || lock(&self.filled_later).free_since(start, end).is_some();
                    !self.is_in_doubt.load(Relaxed) && is_free()
                };
                return range(call.argument("host_ptr"))
                    .filter(|&range| is_blocking || is_ready(range));
            }
            "clCreateBuffer" | "clCreateBufferWithProperties" if call.bytes > 0 => {
                return range(call.argument("host_ptr"));
            }
            "clCreateUserEvent"
            | "clEnqueueNativeKernel"
            | "clSVMAlloc"
            | "clHostMemAllocINTEL"
            | "clSharedMemAllocINTEL" => self.is_in_doubt.store(true, Relaxed),
            _ if is_blocking => {}
            "clEnqueueReadBuffer" => _ = range(call.argument("host_ptr")).map(fills),
            "clEnqueueMapBuffer" => _ = range(call.made).map(fills),
            name if FILLING.iter().any(|word| name.contains(word)) => {
                self.is_in_doubt.store(true, Relaxed)
            }
            _ => {}
        }
        None
    }
}

/// `None` for memory that only a device can read, which some drivers accept in the place of the host's.
///
/// # Safety
/// The range must be from [`Uploads::sent_by`], and its call not yet have returned to the program.
pub unsafe fn hash((address, size): (u64, u64)) -> Option<u64> {
    let is_readable =
        os::is_readable(address) && os::is_readable(address.checked_add(size.checked_sub(1)?)?);
    // SAFETY: the driver has accepted that memory as one allocation, and the program must leave it alone.
    is_readable.then(|| xxh3_64(unsafe { items(address as *const u8, size as usize) }))
}
