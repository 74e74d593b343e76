//! Device memory, in Tracy's memory view.

use std::ffi::CStr;
use std::sync::Mutex;

use os::locks::lock;
use record::Object;
use rustc_hash::FxHashMap;

use super::host::Host;
use crate::client::{Client, Connection};
use crate::shedding::Load;

const POOL: &CStr = c"OpenCL device memory";

/// Each block's size and the viewer that has been told of it, by handle.
#[derive(Default)]
pub struct Blocks(Mutex<FxHashMap<u64, (u64, Option<Connection>)>>);

impl Blocks {
    pub fn add(&self, (client, host): (&Client, &Host), block: Object) {
        let mut blocks = lock(&self.0);
        tell(
            (client, host),
            block.handle,
            blocks.entry(block.handle).or_insert((block.bytes, None)),
        );
    }

    pub fn remove(&self, (client, host): (&Client, &Host), block: Object) {
        let mut blocks = lock(&self.0);
        if let Some((_, told @ Some(_))) = blocks.remove(&block.handle)
            && told == client.connection()
        {
            host.free(POOL, block.handle);
        }
    }

    pub fn tell_all(&self, (client, host): (&Client, &Host)) {
        for (&handle, block) in lock(&self.0).iter_mut() {
            tell((client, host), handle, block);
        }
    }
}

fn tell(
    (client, host): (&Client, &Host),
    handle: u64,
    (size, told): &mut (u64, Option<Connection>),
) {
    if client
        .connection()
        .is_none_or(|viewer| Some(viewer) == *told)
        || client.shedding.sheds(Load::Calls)
    {
        return;
    }
    host.allocate(POOL, handle, *size);
    // Asked again: a viewer that hears of one address twice ends its capture.
    *told = client.connection();
}
