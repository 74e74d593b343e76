//! Device memory, in Tracy's memory view.

use std::ffi::CStr;
use std::sync::Mutex;

use os::locks::lock;
use record::Object;
use rustc_hash::FxHashMap;

use crate::bundled::sys;
use crate::client::{Client, Connection};
use crate::shedding::Load;

const POOL: &CStr = c"OpenCL device memory";

/// Each block's size and the viewer that has been told of it, by handle.
#[derive(Default)]
pub struct Blocks(Mutex<FxHashMap<u64, (u64, Option<Connection>)>>);

impl Blocks {
    pub fn add(&self, client: &Client, block: Object) {
        let mut blocks = lock(&self.0);
        tell(
            client,
            block.handle,
            blocks.entry(block.handle).or_insert((block.bytes, None)),
        );
    }

    pub fn remove(&self, client: &Client, block: Object) {
        let mut blocks = lock(&self.0);
        if let Some((_, told @ Some(_))) = blocks.remove(&block.handle)
            && told == client.connection()
        {
            // SAFETY: the address is only a key, and the name is static. Up to 0.13 there is a further argument.
            unsafe {
                #[cfg(feature = "bundled-0-13")]
                sys::___tracy_emit_memory_free_named(block.handle as _, 0, POOL.as_ptr());
                #[cfg(not(feature = "bundled-0-13"))]
                sys::___tracy_emit_memory_free_named(block.handle as _, POOL.as_ptr());
            }
        }
    }

    pub fn tell_all(&self, client: &Client) {
        for (&handle, block) in lock(&self.0).iter_mut() {
            tell(client, handle, block);
        }
    }
}

fn tell(client: &Client, handle: u64, (size, told): &mut (u64, Option<Connection>)) {
    if client
        .connection()
        .is_none_or(|viewer| Some(viewer) == *told)
        || client.shedding.sheds(Load::Calls)
    {
        return;
    }
    // SAFETY: as in `Blocks::remove`.
    unsafe {
        #[cfg(feature = "bundled-0-13")]
        sys::___tracy_emit_memory_alloc_named(handle as _, *size as _, 0, POOL.as_ptr());
        #[cfg(not(feature = "bundled-0-13"))]
        sys::___tracy_emit_memory_alloc_named(handle as _, *size as _, POOL.as_ptr());
    }
    // Asked again: a viewer that hears of one address twice ends its capture.
    *told = client.connection();
}
